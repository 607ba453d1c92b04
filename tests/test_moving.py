"""--clock, --shift and --assume-clock."""

import re
import struct

from harness import BOOT, ROOT, Test, case, times
from notation import values

UNITS = {"ns": 1, "µs": 1000, "ms": 1000000, "s": 10**9}
CLOCKS = {"REALTIME": 1, "MONOTONIC": 3, "MONOTONIC_COARSE": 4, "MONOTONIC_RAW": 5, "BOOTTIME": 6}
TIME, SHIFT = 7_000_000_000, 3_000_000


def documented_places():
    table = (ROOT / "docs/output.md").read_text().split("## Times inside payloads")[1]
    for paths, unit, clock in re.findall(r"^\| ([\d., ]+) \|.*\| (\S+) \| (.*) \|$", table, re.M):
        for path in paths.split(", "):
            yield [int(number) for number in path.split(".")], UNITS[unit], clock


def nested(path, leaf):
    return f"{path[0]}{{{nested(path[1:], leaf)}}}" if len(path) > 1 else leaf


class Places(Test):
    def test_the_documented_table_is_the_library_s(self):
        source = "".join(path.read_text() for path in (ROOT / "src/payloads").rglob("*.c"))
        rows = re.findall(r"\{\{([\d, ]+)\},\s+NC_(\w+),\s+NC_([A-Z]+),", source)
        names = {"ON_TRACE_CLOCK": "the trace clock", "ON_BUNDLE_CLOCK": "the bundle's"}
        library = {
            (
                tuple(map(int, path.split(", "))),
                {"NS": 1, "US": 1000, "MS": 1000000, "SECOND": 10**9}[unit],
                names.get(clock, clock if clock in CLOCKS else "the one named beside it"),
            )
            for path, clock, unit in rows
        }
        self.assertGreater(len(library), 50)
        self.assertEqual(
            {(tuple(path), unit, clock) for path, unit, clock in documented_places()}, library
        )

    def moved(self, path, unit, primary, beside=""):
        start = f"6{{{' '.join(f'1{{1:{c} 2:1000}}' for c in CLOCKS.values())} 2:{primary}}} 10:1\n"
        start += "8:2000 58:5 10:9 11{9:3}\n"  # A conversion settles the trace clock.
        packet = nested(path, f"{beside} {path[-1]}:{TIME // unit}") + " 10:2"
        return values(self.run_on(start + packet, f"--shift={SHIFT}"), 1, *path)[-1] * unit - TIME

    def test_each_place_moves_with_its_clock_and_no_other(self):
        for path, unit, clock in documented_places():
            special = [11, 1], [11, 4, 9], [11, 16], [54, 2], [69], [1, 6], [1, 7]
            if path in special or unit == UNITS["s"]:
                continue  # Each has a test of its own.
            with self.subTest(path=path):
                beside = "1:6" if clock == "the one named beside it" else ""
                self.assertEqual(self.moved(path, unit, CLOCKS.get(clock, 6), beside), SHIFT)
                other = 1 if clock != "REALTIME" else 3
                self.assertEqual(
                    self.moved(path, unit, other, beside),
                    SHIFT if clock == "the trace clock" else 0,
                )

    def test_a_moved_time_keeps_its_wire_type(self):
        text = BOOT + f"10:2 93{{1:x{struct.pack('<q', 5).hex()}}}\n10:2 94{{1:x05000000}}"
        output = self.run_on(text, "--shift=2")
        self.assertEqual(values(output, 1, 93, 1), [struct.pack("<q", 7)])
        self.assertEqual(values(output, 1, 94, 1), [struct.pack("<I", 7)])
        self.assertEqual(values(self.run_on(text, "--shift=5s"), 1, 94, 1), [5000000005])

    def test_seconds_in_a_double(self):
        text = BOOT + "10:2 34{2{6:81234.567891 7:0.25} 2{6:18446744073.709553 7:0.0}}"
        output = self.run_on(text, "--shift=1.000001s")
        found = [values(output, 1, 34, 2, field) for field in (6, 7)]
        self.assertEqual(
            [[struct.unpack("<d", bits)[0] for bits in each] for each in found],
            [[81235.567892, 18446744073.709553], [1.250001, 0]],
        )
        self.assertEqual(self.run_on(output, "--shift=-1.000001s"), self.run_on(text))
        moved = self.run_on(text, "--clock=monotonic", "--shift=1s")
        self.assertEqual(values(moved, 1, 34), values(self.run_on(text), 1, 34))

    def test_a_packed_list_of_times(self):
        output = self.run_on("6{1{1:4 2:1} 2:4} 10:1\n10:2 74{4:[5 0 9]}", "--shift=2")
        self.assertEqual(values(output, 1, 74, 4), [bytes([7, 0, 11])])

    def test_a_time_that_places_no_event_does_not_stop_a_shift(self):
        output = self.run_on(BOOT + "10:2 78{1:5 2:3000000000}", "--shift=-1s")
        self.assertEqual([values(output, 1, 78, field) for field in (1, 2)], [[], [2000000000]])

    def test_an_ftrace_error_follows_its_bundle_to_boottime(self):
        output = self.run_on(BOOT + "1{1:0 5:4 6:100 7:900 2{1:105 2:1 3{}} 8{1:107}} 10:2")
        self.assertEqual(values(output, 1, 1, 8, 1), [907])

    def test_legacy_times_and_samples(self):
        text = "6{1{1:3 2:0} 2:3} 10:1\n10:3 13:1\n10:3 54{1:1 2:40}\n44{1:5 2:6 6:1000} 10:3\n10:3 11{1:10 9:3}\n10:3 11{16:9 9:3}\n10:3 54{1:1 2:5}"
        output = self.run_on(text, "--shift=1ms")
        self.assertEqual(
            self.columns(output, "ts"), [(1040000,), (2010000,), (1009000,), (2015000,)]
        )
        self.assertEqual(self.run_on(output, "--shift=-1ms"), self.run_on(text))

    def test_a_bundle_s_pair_of_readings(self):
        bundle = "1{1:0 5:4 6:100 7:900 2{1:105 2:1 3{}}} 10:2"
        output = self.run_on("6{1{1:6 2:900} 2:6} 10:1\n" + bundle, "--shift=7")
        self.assertEqual(
            (values(output, 1, 1, 2, 1), values(output, 1, 6, 1, 2)), ([912], [907, 100, 907])
        )
        output = self.run_on("6{1{1:5 2:100} 2:5} 10:1\n" + bundle, "--shift=7")
        self.assertEqual(
            [values(output, 1, 1, *path) for path in ([2, 1], [6], [7])], [[112], [107], [900]]
        )

    def test_service_events(self):
        output = self.run_on(BOOT + "8:5000000005 10:1 69{2:1}", "--clock=monotonic", "--shift=1")
        self.assertEqual((times(output), values(output, 1, 58)), ([1000000006], [3]))

    def test_a_coarse_field_is_rounded(self):
        output = self.run_on(BOOT + "10:2 40{2{2:5000}}\n10:2 90{1:7}", "--shift=1500600")
        self.assertEqual((values(output, 1, 40, 2, 2), values(output, 1, 90, 1)), ([5002], [1508]))


class Options(Test):
    def test_a_shift_places_no_packet_on_a_second_run(self):
        output = self.run_on(
            "6{1{1:6 2:10} 1{1:3 2:50}} 10:1\n8:7 58:3 10:2 11{9:3}", "--shift=1s", status=2
        )
        self.assertEqual((times(output), values(output, 1, 58)), ([7], [63]))

    def test_a_change_of_clock(self):
        text = (
            BOOT
            + "8:5000000007 10:2 11{9:3}\n8:1000000009 58:3 10:2 11{9:3}\n10:2 96{2:5000000001}"
        )
        output = self.run_on(text, "--clock=REALTIME")
        self.assertEqual(times(output), [1790000000000000007, 1790000000000000009])
        self.assertEqual(values(output, 1, 96, 2), [1790000000000000001])
        self.assertEqual(self.run_on(output, "--clock=6"), self.run_on(text))

    def test_the_output_names_its_clock_before_any_conversion(self):
        output = self.run_on("8:5000000001 10:2 11{9:3}\n" + BOOT, "--clock=monotonic")
        self.assertEqual((values(output, 1, 6, 2), times(output)), ([3, 3], [1000000001]))

    def test_wall_clock_times_stay_true_under_a_shift(self):
        output = self.run_on(BOOT + "8:5000000007 10:2 11{9:3}\n8:0 10:2 60{1:1}", "--shift=1.5s")
        self.assertEqual(times(output), [6500000007, 0])
        self.assertEqual(self.columns(output, "ts", "--clock=realtime"), [(1790000000000000007,)])

    def test_assumed_clocks(self):
        text = (
            BOOT
            + "8:1000000001 10:2 11{9:3}\n8:5000000002 10:3 11{9:3}\n8:5000000003 58:6 10:2 11{9:3}"
        )
        self.assertEqual(
            times(self.run_on(text, "--assume-clock=3:boottime", "--assume-clock=monotonic")),
            [5000000001, 5000000002, 5000000003],
        )
        output = self.run_on(
            "8:1790000000000000000 10:1 11{9:3}", "--assume-clock=realtime", "--clock=realtime"
        )
        self.assertEqual(self.columns(output, "utc"), [("2026-09-21T14:13:20.000000000Z",)])

    def test_a_clock_that_nothing_reaches(self):
        self.run_on(
            BOOT + "8:5 10:2 11{9:3}",
            "--clock=tsc",
            "-o",
            "out",
            status=1,
            says="reachable clocks are: boottime, monotonic, realtime",
        )
        self.assertEqual(self.names(), [])

    def test_an_output_clock_that_steps_back(self):
        output = self.run_on(
            case("wall-clock-steps-back"),
            "--clock=realtime",
            status=2,
            says="step back in the output clock",
        )
        self.assertEqual(
            times(output), [1790000000000000005, 1789996401000000000, 1789996401000000000]
        )

    def test_a_shift_before_zero_says_by_how_much_at_worst(self):
        for late in (
            "8:300 10:2 11{9:3}",
            "1{1:0 2{1:300 2:1 3{}}} 10:2",
            "6{1{1:6 2:300} 1{1:200 2:1}} 10:1",
        ):
            self.run_on(
                "6{1{1:6 2:1000}} 10:1\n8:400 10:2 11{9:3}\n" + late,
                "--shift=-500",
                status=1,
                says="200 ns before zero.*--shift=-300",
            )
        self.run_on(BOOT, "--shift=9223372036854775807", status=1, says="64 bits")

    def test_a_process_start_before_zero_is_removed(self):
        output = self.run_on(
            BOOT + "10:2 2{1{1:1 7:5} 1{1:2 7:2000000000} 1{1:3 7:0}}\n10:2 60{1:1 3{1:1 7:9}}",
            "--shift=-1s",
            says="2 process starts removed",
        )
        self.assertEqual(
            (values(output, 1, 2, 1, 7), values(output, 1, 60, 3, 7)), ([1000000000, 0], [])
        )

    def test_times_that_cannot_be_moved(self):
        text = "6{1{1:3 2:0} 2:3} 10:1\n" + "10:1 125{}"
        self.run_on(
            text,
            "--shift=1s",
            status=2,
            says="1 ProtoVM packet not moved",
        )
        self.run_on(text)

    def test_another_machine_under_every_option(self):
        for name in (
            "remote-machine",
            "machine-with-several-syncs",
            "machine-joined-by-the-wall-clock",
        ):
            expected = [(ts + 1000,) for ts, in self.columns(case(name), "ts")]
            self.assertEqual(
                self.columns(self.run_on(case(name), "--shift=1us"), "ts"), expected, name
            )
        moved = self.run_on(case("remote-machine"), "--clock=monotonic")
        self.assertEqual(
            self.columns(moved, "ts"),
            self.columns(case("remote-machine"), "ts", "--clock=monotonic"),
        )

    def test_values_are_parsed_exactly(self):
        for text, ns in [
            ("1h", 3600 * 10**9),
            ("+0.1m", 6 * 10**9),
            (".5 ms", 500000),
            ("1.000000001s", 10**9 + 1),
            ("2µs", 2000),
            ("-3", -3),
        ]:
            self.assertEqual(times(self.run_on("8:10 10:1 11{9:3}", f"--shift={text}")), [10 + ns])

    def test_a_mistake_is_told_what_is_accepted(self):
        for argument, says in [
            ("--shift=1.5", "ns, us, ms"),
            ("--shift=0.1ns", "whole nanoseconds"),
            ("--shift=1,5s", "decimal"),
            ("--clock=wall", "realtime, "),
            ("--clock=64", "private"),
            ("--assume-clock=x:3", "SEQUENCE"),
            ("--unplaced=skip", "keep, drop or fail"),
            ("-zxz", "gzip, zstd or none"),
            ("--lookahead=-1", "bytes"),
            ("--list=csv", "tsv or jsonl"),
            ("--clokc=3", "--clock"),
            ("-x", "--help"),
            ("--shift", "ns, us"),
            ("--start=2026-01-01T00:00:00", "zone"),
            ("--end=2026-02-30T00:00Z", "ISO 8601"),
            ("--split=1s", "name-%d"),
            ("--split=0", "positive"),
        ]:
            self.run_on(b"", argument, status=1, says=says)
        self.run_on(b"", "--list", "--check", status=1, says="choose one")
        self.run_on(b"", "--list", "jsonl", "trace", status=1, says="--list=jsonl")
        self.run_on(b"", "a", "b", status=1, says="name the output with -o")
        lines = self.run_on(b"", "--help").decode().splitlines()
        self.assertTrue(len(lines) < 24 and max(map(len, lines)) <= 80)
