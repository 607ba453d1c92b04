"""Several inputs on one timeline."""

import gzip
import io
import json
import os
import resource
import stat
import subprocess
import tarfile
import unittest
import zipfile

import notation
from harness import COMMAND, EMULATOR, Test, case, generated, native_only
from notation import packets, values

NOON, SECOND = 1790000000 * 10**9, 10**9
needs_libraries = unittest.skipIf(EMULATOR, "a static build reads no archives")


def snapshot(uptime, at=0, primary=6):
    """At `at` after noon, on a machine that had been up for `uptime` at noon."""
    readings = ((6, uptime), (3, uptime - SECOND), (1, NOON))
    return f"6{{{' '.join(f'1{{1:{c} 2:{ns + at}}}' for c, ns in readings)} 2:{primary}}} 10:9\n"


def work(name, start, pid=1, end=50):
    """The same sequence and track whatever the process."""
    return f"""
        60{{1:1 4{{1:{pid} 2:{pid}}}}} 13:1 10:1
        8:{start} 11{{9:1 11:1 23:"{name}"}} 10:1
        8:{start + end} 11{{9:2 11:1}} 10:1
    """


def booted(name, uptime, at, **more):
    return snapshot(uptime, at - 1) + work(name, uptime + at, **more)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def taped(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data or b"")
            entry.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


class Merging(Test):
    def merge(self, traces, *arguments, **options):
        names = [self.write(f"in{n + 1}", trace).name for n, trace in enumerate(traces)]
        return self.run_on(b"", *names, *arguments, **options)

    def slices(self, traces, *arguments, keys="name ts dur machine", **options):
        lines = self.merge(traces, "--slices=jsonl", *arguments, **options).splitlines()
        return sorted(tuple(json.loads(line)[key] or 0 for key in keys.split()) for line in lines)


class Placing(Merging):
    A, B = booted("a", 5 * SECOND, 10), booted("b", 9 * SECOND, 20, pid=2)

    def test_one_boot_shares_a_machine_and_its_clock(self):
        second = snapshot(5 * SECOND, 5, primary=3) + work("b", 4 * SECOND + 20, pid=2)
        self.assertEqual(
            self.slices([self.A, second], keys="name ts dur machine pid depth"),
            [("a", 5 * SECOND + 10, 50, 0, 1, 0), ("b", 5 * SECOND + 20, 50, 0, 2, 0)],
        )
        self.assertEqual(self.slices([second, self.A])[0], ("a", 4 * SECOND + 10, 50, 0))

    def test_each_input_reaches_another_clock_by_its_own_snapshots(self):
        awoken = booted("b", 5 * SECOND, 900, pid=2)
        awoken = awoken.replace(f"2:{4 * SECOND + 899}", f"2:{4 * SECOND + 99}")
        rows = self.slices([awoken, self.A], "--clock=monotonic")
        self.assertEqual(rows, [("a", 4 * SECOND + 10, 50, 0), ("b", 4 * SECOND + 100, 50, 0)])

    def test_other_boots_meet_on_the_wall_clock(self):
        labelled = f'8:{NOON + 40} 58:1 11{{9:3 23:"d"}} 10:1'
        self.assertEqual(
            self.slices([self.A, self.B, work("c", NOON + 30), labelled]),
            [("a", NOON + 10, 50, 0), ("b", NOON + 20, 50, 1)]
            + [("c", NOON + 30, 50, 2), ("d", NOON + 40, 0, 3)],
        )
        self.assertEqual(
            self.slices([self.A, self.B], "--clock=boottime", "--shift=1")[1],
            ("b", 5 * SECOND + 21, 50, 1),
        )

    def test_no_time_is_guessed(self):
        says = "in2: nothing ties it.*--align=start.*--align=slice.*--align=none"
        self.assertEqual(self.merge([self.A, work("b", 7)], status=1, says=says), b"")

    def test_alignments(self):
        monotonic = snapshot(9 * SECOND, primary=3) + work("c", 8 * SECOND + 5, end=9)
        traces, a = [self.A, work("b", 700, end=20), monotonic], 5 * SECOND + 10
        for arguments, expected in [
            (["--align=none"], [a, 700, 8 * SECOND + 5]),
            (["--align=START"], [a, a, a]),
            (["--align=slice:?"], [a, a + 30, a + 41]),
            (["--align=start", "--offset=2:-1us", "--offset=in3:00:01"], [a, a - 1000, a + SECOND]),
        ]:
            self.assertEqual([row[1] for row in self.slices(traces, *arguments)], expected)
            merged = self.merge(traces, *arguments)
            self.assertEqual(sorted(set(values(merged, 1, 8)) & set(expected)), sorted({*expected}))
            self.assertEqual(self.run_on(merged), merged)
        self.merge(traces, "--align=slice:a", status=1, says="in2: .*'b'")
        unended = '8:5 11{9:1 23:"a"} 10:1'
        self.merge([self.A, unended], "--align=slice:a", status=1, says="in2: no slice .* ends")

    def test_inputs_move_later_together_rather_than_before_zero(self):
        late = work("early", 100) + work("b", 5000)
        rows = self.slices([work("b", 10), late], "--align=slice:b")
        self.assertEqual([row[:2] for row in rows], [("b", 4901), ("b", 4901), ("early", 1)])

    def test_offsets(self):
        same_boot = booted("b", 5 * SECOND, 20, pid=2)
        self.assertEqual(
            self.slices([self.A, same_boot], "--offset=2:5")[1], ("b", 5 * SECOND + 25, 50, 1)
        )
        self.assertEqual(self.slices([self.A], "--offset=1:5"), [("a", 5 * SECOND + 15, 50, 0)])
        self.merge([self.A, same_boot], "--offset=3:5", status=1, says="none of the inputs")
        self.merge([self.A, same_boot], "--offset=2:-6s", status=1, says="in2: .*before zero")
        for wrong in ("--offset=2", "--offset=:1s", "--align=slice:", "--align=best"):
            self.merge([self.A], wrong, status=1, says="takes")

    def test_inputs_with_no_times_need_no_tie(self):
        self.assertEqual(
            self.slices([b"", self.A, '2{1{1:1 3:"app"}}'], keys="ts process"),
            [(5 * SECOND + 10, "app")],
        )

    def test_times_inside_payloads_follow_their_input(self):
        inner = f"""
            1{{1:0 2{{1:{9 * SECOND + 30} 2:7 3{{2:"kernel"}}}}}} 10:2
            39{{1{{5:{NOON + 40} 6:"t" 8:"log"}}}} 10:2
        """
        for arguments, moved in ([], NOON), (["--align=start"], 5 * SECOND - 10):
            rows = self.merge([self.A, self.B + inner], "--list=jsonl", *arguments).splitlines()
            self.assertEqual([json.loads(row)["ts"] - moved for row in rows[-2:]], [30, 40])

    def test_a_second_run_leaves_chrome_s_legacy_packets(self):
        merged = self.merge([self.A, self.B + f"8:{9 * SECOND + 30} 51{{}} 10:1"])
        self.assertEqual(values(packets(merged)[-2], 8), [NOON + 30])
        self.assertEqual(self.run_on(merged), merged)

    def test_a_cut_asks_no_machine_for_a_clock_that_it_lacks(self):
        """An empty list of samples is on MONOTONIC."""
        wall = f"6{{1{{1:1 2:{NOON}}} 1{{1:11 2:5}} 2:1}} 10:9\n" + work("x", NOON + 10)
        piece = self.merge([wall, wall], f"--start={NOON + 20}")
        self.assertEqual(values(piece, 1, 54), [])
        self.assertEqual(self.run_on(piece), piece)

    def test_an_input_keeps_its_other_machines(self):
        remote = case("remote-machine")
        alone = [ts for ts, in self.columns(remote, "ts")]
        merged = self.merge([remote, remote], "--align=none")
        rows = self.columns(merged, "ts machine")
        self.assertEqual([ts for ts, _ in rows], alone * 2)
        self.assertEqual(len({machine for _, machine in rows}), 4)

    def test_placements_are_told(self):
        told = f"laced by the wall clock, on machine 1, moved by \\+{NOON - 9 * SECOND} ns"
        self.merge([self.A, self.B], "-v", says="in2: p" + told)
        self.assertRegex(self.merge([self.A, self.B], "--check").decode(), "in2\n  P" + told)
        config = "33{} 10:9\n"
        check = json.loads(self.merge([config + self.A, config + self.B], "--check=json"))
        self.assertEqual(check["findings"], [])
        self.assertEqual(
            check["inputs"][1],
            dict(name="in2", placed_by="the wall clock", machine=1, moved_ns=NOON - 9 * SECOND),
        )


class Ids(Merging):
    def pair(self, text):
        return self.merge([booted("x", 5 * SECOND, 10, pid=n) + text for n in (1, 2)])

    def test_no_id_of_a_shared_machine_mixes(self):
        big = 2**63 + 5
        merged = self.pair(
            f"""
            60{{1:{big} 5:1}} 59{{11{{11:{big} 31:4 45:[6 7]}}}} 10:2
            8:9 11{{9:3 11:{big} 47:x0100000000000000 48:x0200000000000000}} 10:2
            8:9 10:2 11{{9:3 11:{big} 31:[4] 45:6 36:1 42:[2] 47:<0300000000000000>}}
            8:9 11{{6{{2:98 6:1 8:2 10:3 11:4}}}} 10:2
            """
        )
        self.assertEqual(values(merged, 1, 98), [])
        paths = [(60, 1), (60, 5), (10,), *((59, 11, field) for field in (11, 31, 45))]
        paths += [(11, field) for field in (11, 31, 45, 36, 42, 47, 48)]
        for path in paths + [(11, 6, field) for field in (6, 8, 10, 11)]:
            found = values(merged, 1, *path)
            self.assertFalse({*found[: len(found) // 2]} & {*found[len(found) // 2 :]}, path)
        self.assertEqual({*values(merged, 1, 11, 11)}, {*values(merged, 1, 60, 1)})
        self.assertEqual(len({*values(merged, 1, 11, 47)}), 4)

    def test_runs_of_packets_get_the_ids_that_single_ones_get(self):
        """Under --salvage there are no runs."""
        flows = ["", "47:x0000000000000000", "47:x0102030405060708 48:x0807060504030201", "36:1"]
        text = ""
        for n in range(2000):
            event = f"11{{9:3 11:{2 ** (7 * (n % 3) + 49) + n % 5} {flows[n % 4]}}}"
            parts = [f"8:{n}", f"10:{1 + n // 10}", event, f'60{{2:"{"x" * (n % 90)}"}}']
            text += " ".join(parts[:3] if n % 7 else [parts[0], event, parts[1]]) + "\n"
            text += "" if n % 11 else f"{parts[1]} {parts[3]}\n{parts[0]} {parts[1]} {parts[3]}\n"
        pair = [booted("x", 5 * SECOND, 10, pid=n) + text for n in (1, 2)]
        for traces in pair, [booted("other boot", 9 * SECOND, 0)] + pair:
            merged = self.merge(traces)
            self.assertEqual(merged, self.merge(traces, "--salvage"))
            self.assertEqual(len({*values(merged, 1, 11, 11)}), 2 * (15 + 1))
            self.assertEqual(len({*values(merged, 1, 10)} - {0}), 2 * 200)

    def test_an_input_that_would_fill_the_same_tracks_has_its_own_machine(self):
        start = snapshot(5 * SECOND)
        sched = f'1{{1:0 2{{1:{5 * SECOND} 2:0 4{{5:"t" 6:7}}}}}} 10:2'
        logs = f'39{{1{{5:{NOON} 8:"log"}}}} 10:2'
        self.assertEqual({*values(self.merge([start + sched, start + logs]), 1, 98)}, {1})
        for same in work("x", 5 * SECOND), sched, "8:5 11{9:1} 10:1", "8:5 38{2:50} 10:1":
            merged = self.merge([start + same, start + same])
            self.assertEqual({*values(merged, 1, 98)}, {1}, same)
            self.assertEqual(values(merged, 1, 45, 17), [b"in1", b"in2"])
            self.assertEqual(values(merged, 1, 6, 2)[0], 6)

    def test_a_collision_far_into_an_input_is_seen(self):
        first = booted("a", 5 * SECOND, 10) + work("a", 6 * SECOND) * 200
        self.assertEqual(
            values(self.merge([first, first.replace("1:1 2:1}", "1:2 2:2}")]), 1, 98), []
        )
        late = booted("b", 5 * SECOND, 10, pid=2) + work("b", 6 * SECOND, pid=2) * 200
        late += "8:9 13:2 11{9:3} 10:1\n" * 500
        self.assertIn(1, values(self.merge([first, late + work("b", 7 * SECOND)]), 1, 98))

    def test_a_shared_machine_has_its_snapshots_in_order(self):
        traces = [
            booted("x", 5 * SECOND, at, pid=at) + snapshot(5 * SECOND, at + 100) for at in (20, 10)
        ]
        merged = self.merge(traces)
        readings = [values(each, 1, 2)[:1] for each in values(merged, 1, 6)]
        self.assertEqual(readings, [[], *([5 * SECOND + at] for at in (9, 110, 120))])

    def test_no_input_makes_a_reader_drop_another_s_events(self):
        def service(at):
            return "".join(f"8:{5 * SECOND + at} 69{{{field}:1}} 10:9\n" for field in (2, 1, 4, 5))

        kernel = snapshot(5 * SECOND) + service(1) + f'1{{1:0 2{{1:{5 * SECOND + 2} 3{{2:"k"}}}}}}'
        app = booted("a", 5 * SECOND, 10) + service(9) + "90{1:6000000} 10:1"
        for traces in [kernel, app], [app, kernel]:
            merged = self.merge(traces)
            events = [
                (values(packet, 8)[0] - 5 * SECOND, next(notation.fields(event))[0])
                for packet in packets(merged)
                for event in values(packet, 69)
            ]
            self.assertEqual(events, [(1, 2), (1, 1), (1, 5), (9, 5)])
            self.assertEqual(values(merged, 1, 90), [])

    def test_a_joined_stream_that_reuses_a_track_is_reported(self):
        joined = work("a", 10) + work("b", 20, pid=2)
        for mode in ("--list", "--slices", "--summary", "--report", "--start=0s"):
            self.run_on(joined, mode, status=2, says="process 2 land in process 1.*separate files")
        self.assertIn(b"reused_track", self.run_on(joined, "--check"))


class Inputs(Merging):
    A, B = notation.trace(Placing.A), notation.trace(Placing.B)
    BOTH = [("a", NOON + 10, 50, 0), ("b", NOON + 20, 50, 1)]

    def test_every_mode_is_that_of_the_merged_trace(self):
        traces = [generated("chrome", 300_000), gzip.compress(generated("ftrace", 300_000)), self.B]
        merged = self.merge(traces)
        self.assertEqual(self.run_on(merged), merged)
        for mode in (
            "--list",
            "--slices",
            "--summary=json",
            "--end=+1s",
            "--keep=name:b",
            "-zzstd",
        ):
            self.assertTrue(self.merge(traces, mode) == self.run_on(merged, mode), mode)
        self.assertIn(b"<html", self.merge(traces, "--report"))
        self.merge([self.A, self.B], "--split=40", "-opiece%d")
        self.assertEqual(self.names()[-2:], ["piece0", "piece1"])

    def test_pipes(self):
        self.write("a", self.A)
        self.assertEqual(self.columns(self.B, "ts", "a", "-")[2], (NOON + 20,))
        self.run_on(self.B, "-", "-", status=1, says="only once")

    def test_each_input_s_troubles_are_told_once_under_its_name(self):
        unplaced = self.B + notation.trace("8:5 58:200 11{9:3} 10:1")
        for mode in [], ["--list"]:
            self.merge([self.A, unplaced], *mode, status=2)
            self.assertRegex(
                self.said, rf"\Anormclock: in2: byte {len(self.B)}: 1 packet unp.*\n\Z"
            )
        self.merge([self.A, unplaced], "--unplaced=fail", "-oout", status=1, says="in2: byte")
        self.merge([self.A, b"hello\n"], "-oout", status=1, says="in2: .*not a Perfetto")
        damaged = self.B * 30 + b"\7" + self.B
        self.merge([self.A, damaged], "-oout", status=1, says=f"in2: byte {30 * len(self.B)}: dam")
        self.merge([self.A, damaged], "--salvage", status=2, says="in2: .*skipped")
        self.run_on(b"", "in1", "out", status=1, says="(?s)out: No such file.*-o")
        self.assertEqual(self.names(), ["in1", "in2"])

    def test_no_input_is_the_output_or_less_readable(self):
        self.merge([self.A, self.B], "-oin2", status=1, says="is the input")
        with open(self.folder / "in2", "ab") as appended:
            self.run_on(b"", "in1", "in2", stdout=appended, status=1, says="is the input")
        (self.folder / "in2").chmod(0o600)
        self.run_on(b"", "in1", "in2", "-oout", umask=0o022)
        self.assertEqual(stat.S_IMODE((self.folder / "out").stat().st_mode), 0o600)

    def test_machines_are_named_with_no_more_folders_than_they_need(self):
        paths = ["one/rank0/t", "one/rank1/t", "two/rank1/t", "one/rank1/other"]
        for n, path in enumerate(paths):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            self.write(path, work("x", NOON + n))
        merged = self.run_on(b"", *(self.folder / path for path in paths))
        self.assertEqual(
            values(merged, 1, 45, 17), [b"rank0/t", b"one/rank1/t", b"two/rank1/t", b"other"]
        )
        self.run_on(b"", *paths, "--offset=t:1", status=1, says="several of the inputs")
        self.run_on(b"", *paths, "--offset=rank0/t:1")

    @native_only
    def test_a_thousand_inputs_with_few_descriptors(self):
        names = [self.write(str(n), booted("x", (n + 2) * SECOND, n + 1)).name for n in range(1000)]
        few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))}
        merged = self.run_on(b"", *names, **few)
        self.assertEqual(
            self.columns(merged, "ts machine", kinds=["slice_begin"]),
            [(NOON + n + 1, n or None) for n in range(1000)],
        )
        self.run_on(b"", *names * 5, status=1, says="limit of 4096 traces")

    @native_only
    def test_a_small_address_space(self):
        small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (128 << 20,) * 2)}
        self.assertEqual(self.slices([self.A, self.B], **small), self.BOTH)

    @needs_libraries
    def test_archives(self):
        members = {"../a": self.A, "d\u00e9/b.gz": gzip.compress(self.B)}
        tar = taped({"folder": None, **members})
        for archive in zipped(members), tar, gzip.compress(tar), notation.compress("zstd", tar):
            self.assertEqual(self.slices([archive]), self.BOTH)
            self.assertEqual(self.columns(archive, "ts")[2], (NOON + 20,))
            self.assertEqual(len(self.slices([self.A, archive], "--offset=d\u00e9/b.gz:1")), 3)
            self.assertEqual(self.names(), ["in1", "in2"])
        self.assertFalse(os.path.exists(self.folder.parent / "a"))

    @needs_libraries
    def test_a_large_archive_through_a_pipe(self):
        members = {"noise": os.urandom(3_000_000), "a": self.A, "b": self.B}
        for archive in zipped(members), gzip.compress(taped(members), 1):
            self.assertEqual(self.columns(archive, "ts")[2], (NOON + 20,))

    @needs_libraries
    def test_members_that_are_no_trace_are_skipped(self):
        others = {
            "version.txt": b"2.0",
            "empty": b"",
            "dump.txt": b"\n------ DUMPSYS ------\n" * 99,
            "activity.proto": notation.message('1{1{1:"x"}} 1{2{}}'),
            "image": bytes(range(256)) * 9,
        }
        report = zipped({**others, "FS/systrace.pftrace": self.A})
        self.assertEqual(self.slices([report]), [("a", 5 * SECOND + 10, 50, 0)])
        self.assertEqual(
            [line.split(": ")[1:3] for line in self.said.splitlines()],
            [[f"in1/{name}", "skipped"] for name in others],
        )
        self.merge([zipped(others)], status=1, says="(?s)skipped.*no Perfetto trace")
        self.merge([zipped({"a": self.A + b"\7"})], status=1, says="in1/a: byte .*damaged")
        self.merge([zipped({})], status=1, says="empty")

    @needs_libraries
    def test_bad_archives(self):
        nested = self.A
        for _ in range(3):
            nested = zipped({"inner": nested})
            self.assertEqual(len(self.slices([nested])), 1)
        self.merge([zipped({"inner": nested})], status=1, says="limit of 3 archives")
        for whole in taped({"a": self.A * 99}), zipped({"a": self.A + os.urandom(9999)}):
            self.merge([whole[:2000]], status=1, says="in1: the archive cannot be read")

    def test_only_a_static_build_refuses_archives(self):
        members = {"a": self.A}
        for archive, name in (zipped(members), "zip"), (gzip.compress(taped(members)), "tar"):
            self.merge(
                [archive], status=int(bool(EMULATOR)), says=EMULATOR and f"but a {name} archive"
            )

    def with_manifest(self, members, *files, **more):
        manifest = json.dumps(
            {"perfetto_manifest": {"version": 1, "files": files, **more}}, indent=1
        )
        return [taped({**members, "./m.json": manifest.encode()})]

    @needs_libraries
    def test_a_manifest(self):
        members = {"./c": notation.trace(work("c", 100)), "a": self.A, "b": self.B}
        phone, watch = ({"path": p, "machine": {"name": n}} for p, n in ("ap", "bw"))

        def tie(path, other, offset, clock=None, other_clock=None):
            clocks = {"sync_to": {"file": other}, "offset_ns": offset}
            clocks.update({"clock": clock} if clock else {})
            clocks["sync_to"].update({"clock": other_clock} if other_clock else {})
            return {"path": path, "clocks": clocks}

        archive = self.with_manifest(members, phone, watch, tie("c", "b", 7, None, "MONOTONIC"))
        c = NOON - 8 * SECOND + 107
        self.assertEqual(
            self.slices(archive), [*self.BOTH[:1], ("b", NOON + 20, 50, 2), ("c", c, 50, 1)]
        )
        self.assertEqual(values(self.merge(archive), 1, 45, 17), [b"p", b"c", b"w"])
        chain = tie("c", "b", 2 * SECOND), tie("b", "a", 1000, "MONOTONIC", "BOOTTIME")
        self.assertEqual(
            [row[1] for row in self.slices(self.with_manifest(members, *chain))],
            [5 * SECOND + 10, 8 * SECOND + 1020, SECOND + 1100],
        )
        del members["./c"]
        time = {"clock": "BOOTTIME", "file": "b"}
        self.assertEqual(
            self.slices(self.with_manifest(members, trace_time=time))[0],
            ("a", 9 * SECOND + 10, 50, 1),
        )
        for files, more, says in [
            ([tie("a", "b", 0), tie("b", "a", 0)], {}, "circle"),
            ([tie("a", "z", 0)], {}, "sync_to must name"),
            ([tie("a", "b", 0.5)], {}, "integer"),
            ([tie("a", "b", 0, "SUNDIAL")], {}, "SUNDIAL"),
            ([tie("a", "b", 0, "MONOTONIC_RAW")], {}, "monotonic_raw, which has no path"),
            ([{"path": "a", "machine": {}}], {}, "needs a name"),
            ([], {"version": 2}, "version 1"),
        ]:
            self.merge(self.with_manifest(members, *files, **more), status=1, says=says)
        self.merge([taped({"m": b'{"perfetto_manifest":'})], status=1, says="in1/m: line 1")

    @needs_libraries
    def test_a_manifest_s_names_make_machines(self):
        members = {
            name: notation.trace(work(name, 100 + n, pid=n + 1)) for n, name in enumerate("ab")
        }
        one = [{"path": name, "machine": {"name": "box"}} for name in members]
        self.assertEqual(
            self.slices(self.with_manifest(members, *one)), [("a", 100, 50, 0), ("b", 101, 50, 0)]
        )
        remote = case("remote-machine")
        names = [{"id": 0, "name": "host"}, {"id": values(remote, 1, 98)[0], "name": "vm"}]
        merged = self.merge(self.with_manifest({"r": remote}, {"path": "r", "machines": names}))
        self.assertEqual(values(merged, 1, 45, 17), [b"host", b"vm"])

    def test_a_live_pipe_of_text_is_refused_without_waiting_for_its_end(self):
        with subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        ) as process:
            process.stdin.write(b"hello\n" * 999)
            self.assertEqual(process.wait(60), 1)
