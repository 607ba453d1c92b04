"""Cut, damaged and foreign input, and the limits."""

import gzip
import itertools
import random
import resource

import notation
from harness import BOOT, Test, case, generated, native_only, times
from notation import packets, values, varint

DELTAS = "6{1{1:6 2:1000} 1{1:64 2:0 3:1}} 59{58:64} 13:1 10:2\n"
EVENT = notation.trace("8:5 13:2 11{9:3} 10:2")


class Damage(Test):
    def test_a_cut_anywhere_gives_every_whole_packet(self):
        trace = notation.trace(DELTAS) + EVENT * 3
        start = len(trace) - 3 * len(EVENT)
        for size in range(start, len(trace) + 1):
            whole, left = divmod(size - start, len(EVENT))
            output = self.run_on(
                trace[:size],
                status=2 if left else 0,
                says=left and f"byte {size - left}: {left} bytes? left over",
            )
            self.assertEqual(times(output), [1005, 1010, 1015][:whole])

    def test_a_cut_compressed_file(self):
        trace = generated("chrome", 400000)
        whole = self.run_on(trace)
        for codec in ("gzip", "zstd"):
            file = notation.compress(codec, trace)
            output = self.run_on(
                file[: len(file) * 3 // 4], status=2, says="compressed file is cut short"
            )
            self.assertTrue(whole.startswith(output) and len(packets(output)) > 5000)
        self.assertEqual(self.run_on(gzip.compress(trace)[:-2], status=2), whole)

    def test_damage_stops_with_its_offset(self):
        start = notation.trace(DELTAS) + EVENT
        for bad in (
            b"\0",
            b"\x0a\x02\x40\x80",
            notation.trace("50:<789c00>"),
            notation.trace("133:<00>"),
            notation.trace("50:zlib{1{50:zlib{1{8:1}}}}"),
            notation.trace("50:zlib{1:<40> 2:1}"),
        ):
            output = self.run_on(
                start + bad + EVENT, status=1, says=f"byte {len(start)}: damaged.*--salvage"
            )
            self.assertEqual(times(output), [1005])
            saved = self.run_on(start + EVENT + bad + EVENT, "--salvage", status=2)
            self.assertEqual((times(saved)[0], values(saved, 1, 58)), (1005, [63]))

    def test_damage_costs_the_packet_before_it_and_the_deltas_after_it(self):
        # Each is what could be left of a packet, with any number missing before it.
        for remnant in (b"\x02", b"\x50\x02", b"\0\x50\x02", b"\xf8\x04\x07", b"\x5a\x02\x48\x03"):
            trace = notation.trace(DELTAS) + EVENT * 2 + remnant + EVENT
            says = f"{len(EVENT + remnant)} bytes skipped"
            output = self.run_on(trace, "--salvage", status=2, says=says)
            self.assertEqual((times(output), values(output, 1, 58)), ([1005, 5], [63]))

    def test_zeros_between_packets_cost_no_packet(self):
        ends_in_zero = notation.trace("8:5 10:2 11{9:3} 3:0")
        for before, count in ((EVENT, 1), (EVENT, 99), (ends_in_zero, 1)):
            trace = notation.trace(DELTAS) + before + bytes(count) + EVENT
            self.assertEqual(times(self.run_on(trace, "--salvage", status=2)), [1005, 5])
        hole = notation.trace(DELTAS) + ends_in_zero + bytes(9) + EVENT
        self.assertEqual(times(self.run_on(hole, "--salvage", status=2)), [5])

    def test_a_splice_gives_no_false_time(self):
        first, second = (notation.trace(f"10:2 11{{9:3}} 8:{n} 58:6") for n in (1000001, 2000002))
        trace = notation.trace(BOOT) + first + second * 2
        for start in range(len(first)):
            for size in range(1, len(first)):
                at = trace.index(first) + start
                with self.subTest(start=start, size=size):
                    output = self.run_on(trace[:at] + trace[at + size :], "--salvage", status=2)
                    self.assertLessEqual(set(times(output)), {1000001, 2000002})

    def test_a_malformed_payload_is_damage_to_salvage(self):
        for payload in ("11:<4803ff>", "11{4:<ff>}", "12{2:<0a>}", "1{1:0 2:<08>}", "60:<08>"):
            trace = notation.trace(DELTAS) + EVENT + notation.trace(f"8:1 10:2 {payload}") + EVENT
            output = self.run_on(trace, "--salvage", status=2, says="payload is malformed")
            self.assertEqual(times(output), [1005, 5])

    def test_a_list_inside_a_broken_packet_is_not_taken_for_packets(self):
        broken = b"\7" + notation.message('1{1:"a" 2:"b"} 1{1:"c" 2:"d"} 1{1:"e" 2:"f"}') + b"\7"
        whole = notation.trace("8:7 10:2 11{9:3}")
        self.assertEqual(self.run_on(whole * 2 + broken + whole, "--salvage", status=2), whole * 2)

    def test_a_member_that_fails_its_checksum_is_dropped(self):
        parts = [notation.trace(BOOT * (n == 1) + f"8:{n} 10:2 11{{9:3}}") for n in (1, 2, 3)]
        waits = notation.trace("8:9 58:200 10:3 11{9:3}")
        for codec, checksum in (("gzip", -5), ("zstd", -1)):
            for bad in range(3):
                members = [bytearray(notation.compress(codec, part)) for part in parts]
                members[bad][checksum] ^= 1
                file, kept = b"".join(members), [n for n in (1, 2, 3) if n != bad + 1]
                self.run_on(file, status=1, says=f"{codec} data is corrupt")
                for data, expected in [
                    (file, kept),
                    (gzip.compress(file), kept),
                    (gzip.compress(waits) + file, [9, *kept]),
                ]:
                    says = f"{len(parts[bad])} bytes skipped"
                    self.assertEqual(
                        times(self.run_on(data, "--salvage", status=2, says=says)), expected
                    )
                    self.assertNotIn("may be wrong", self.said)

    def test_a_member_that_cannot_be_verified_is_kept_with_a_warning(self):
        large = notation.trace(f'8:7 10:2 900:"{"x" * 2**16}"') * 257
        file = notation.compress("zstd", large)
        self.assertEqual(self.run_on(file, "--salvage"), large)
        corrupt, cut = (
            file[:-1] + bytes([file[-1] ^ 1]),
            gzip.compress(large[: len(large) // 257])[:-8],
        )
        for data, count in ((corrupt, 257), (cut, 1)):
            output = self.run_on(data, "--salvage", status=2, says="times kept .* may be wrong")
            self.assertEqual(times(output), [7] * count)

    def test_zero_padding(self):
        start = notation.trace(DELTAS) + EVENT
        clean = self.run_on(start + EVENT)
        for count in (1, 4096, 600001):
            padded = start + EVENT + bytes(count)
            for data in (padded, gzip.compress(padded), gzip.compress(padded) + bytes(count)):
                self.assertEqual(self.run_on(data), clean)
                self.assertEqual(self.run_on(data, "--salvage"), clean)
        self.assertEqual(self.run_on(start + bytes(512) + EVENT), clean)
        self.run_on(start + bytes(512) + EVENT[2:], status=1, says=f"byte {len(start)}: damaged")
        self.run_on(bytes(512), status=1, says="damaged")

    def test_three_layers_of_compression_and_no_more(self):
        trace = case("snapshot-arrives-late")
        for codecs in itertools.product(("gzip", "zstd"), repeat=3):
            file = trace
            for codec in codecs:
                file = notation.compress(codec, file)
                self.assertEqual(self.run_on(file), self.run_on(trace))
        self.run_on(gzip.compress(file), status=1, says="more than 3 layers")

    def test_other_protobufs_are_refused(self):
        names = '4{1:1 2{1:1 2:"op"}} 4{1:2 2{1:2 2:"op"}}'
        pprof = '1{1:1 2:2} 2{1:[1 2] 2:[5]} 6:"" 6:"samples"'
        for text in [
            f'1{{1:1 2:"/device:GPU:0" {names}}} 1{{1:2}}',  # XPlane
            '1{2:"/host:metadata"} 4:"host"',
            '1{2:"Hi" 3{1:7}}',
            pprof,
            "9:1790000000000000000 11{1:1 2:2} " + pprof,  # As Go writes it.
            '1:8 2:"pytorch" 7{1{1:"x"}}',  # ONNX
            '1{1:"a.proto" 2:"pkg" 4{1:"M"}}',  # A set of descriptors
            '2:"no packet" 3:1',
        ]:
            for data in (notation.message(text), gzip.compress(notation.message(text))):
                for options in ([], ["--salvage"], ["--list"], ["--check"], ["-zgzip"]):
                    output = self.run_on(data, *options, status=1, says="another kind of protobuf")
                    self.assertEqual(output, b"")

    def test_payloads_newer_than_we_are_pass(self):
        for text in ("777{1:1}", '140:"/text" 141:5 5000{}', "8:5 1500{} 10:1", "3:0 9{}"):
            self.assertEqual(self.run_on(text), notation.trace(text))

    def test_a_trace_with_no_start_is_salvaged(self):
        trace = notation.message("1{1:6 2:9} 1{1:3 2:9}") + notation.trace("8:7 10:2 11{9:3}")
        self.run_on(trace, status=1, says="try --salvage")
        self.assertEqual(times(self.run_on(trace, "--salvage", status=2)), [7])

    def test_our_output_is_a_trace_whatever_comes_first_in_it(self):
        for first in ("1{1:1 2:2}", "2:7", f'1{{4:"{" " * 121}"}}'):
            output = self.run_on(f"50:zlib{{{first}}}")
            self.assertEqual(output, b"\x0a\0" + notation.message(first))
            self.assertEqual(self.run_on(output), output)

    def test_deltas_after_a_gap_are_lost_until_their_next_snapshot(self):
        restart = notation.trace(DELTAS.replace("2:1000", "2:2000") + "44{1:1 2:1 6:5} 10:2")
        absolute, legacy = notation.trace("8:77 58:6 11{9:3} 10:2"), notation.trace(
            "11{1:1 9:3} 13:2 10:2"
        )
        for garbage in (
            bytes(40),
            b"\x12" + EVENT[1:],
            b"\x0a\x7f" + EVENT[2:],
            b"\x0a\xff\xff\xff\xff\x0f",
            b"\x0a\x02" + EVENT[2:],
        ):
            # A hole and a packet that is cut short cast no doubt on the one before.
            doubted = b"" if garbage[:2] in (b"\0\0", b"\x0a\x7f") else EVENT
            output = self.run_on(
                restart + EVENT + doubted + garbage + EVENT + absolute + legacy + restart + EVENT,
                "--salvage",
                status=2,
                says="2 packets lost",
            )
            self.assertEqual(
                self.columns(self.run_on(output, "--unplaced=drop", status=2), "ts"),
                [(2005,), (77,), (2005,)],
            )

    def test_salvage_gives_no_wrong_time_wherever_a_stretch_is_overwritten(self):
        trace = generated("chrome", 60000)
        true = {row["ts"] for row in self.rows(trace)}
        chance = random.Random(1)
        for _ in range(10):
            at = trace.index(chance.choice(packets(trace)[100:-100]))
            rows = self.rows(trace[:at] + bytes(300) + trace[at + 300 :], "--salvage", status=2)
            self.assertLessEqual({row["ts"] for row in rows if row["kind"] != "packet"}, true)
            self.assertGreater(len(rows), 50)

    def test_salvage_goes_on_at_the_next_member(self):
        first, second = notation.trace(BOOT + "8:1 10:2 11{9:3}"), notation.trace(
            "8:2 10:2 11{9:3}"
        )
        file = gzip.compress(first) + b"junk" + gzip.compress(second)
        self.run_on(file, status=1, says="stray bytes")
        self.assertEqual(times(self.run_on(file, "--salvage", status=2)), [1, 2])

    def test_other_formats_are_refused_by_name(self):
        json = b'{"traceEvents":[' + b'{"ph":"B"},' * 99
        for data, name in [
            (b"\r\n [1, 2]", "JSON"),
            (json.decode().encode("utf-16"), "JSON in UTF-16"),
            (gzip.compress(b"{}"), "JSON"),
            (b"# tracer: nop\n", "systrace"),
            (b"<!DOCTYPE html>\n<html><title>Android System Trace</title>", "systrace"),
            (b"\n\n<!DOCTYPE html>\n<html><title>Sign in</title>", "web page"),
            (b"TRACE:\nx\x9c\1", "systrace"),
            (b"\npacket {\n  timestamp: 1\n}\n", "text proto"),
            (b"SIMPLEPERF\1\0", "perf.data"),
            (b"\xfd7zXZ\0", "xz"),
            (b"hello\n", "text"),
            (b"\xfe\xff\0\x01", "UTF-16"),
        ]:
            for options in ([], ["--salvage"], ["--list"], ["-zgzip"]):
                self.assertEqual(
                    self.run_on(data, *options, status=1, says=f"not a Perfetto.* {name}"), b""
                )

    def test_a_packet_as_long_as_a_brace_is_no_json(self):
        trace = notation.trace(f'900:"{"x" * 118}" 10:1')
        self.assertEqual(trace[:2], b"\n{")
        self.assertEqual(self.run_on(trace), trace)


class Limits(Test):
    def test_a_length_past_the_limit_is_refused_at_once(self):
        self.run_on(
            EVENT + b"\x0a" + varint(2**28 + 1) + b"abc",
            status=1,
            says="byte 12: .*past the limit of \\d+ bytes",
        )

    @native_only
    def test_a_container_that_expands_too_far(self):
        bomb = notation.delimited(
            1, notation.delimited(133, notation.compress("zstd", bytes(2**28 + 1)))
        )
        self.run_on(bomb, status=1, says="expanded container is past the limit of 268435456 bytes")

    @native_only
    def test_a_million_sequences_and_no_more(self):
        trace = b"".join(b"\x0a\x04\x50" + varint(n, 3) for n in range(1, 10**6 + 1))
        self.assertEqual(self.run_on(trace), trace)
        self.run_on(
            trace + b"\x0a\x04\x50" + varint(10**6 + 1),
            status=1,
            says="limit of 1000000 sequences",
        )

    @native_only
    def test_ten_million_snapshots_and_no_more(self):
        self.run_on(
            notation.trace("6{}") * (10**7 + 1),
            "-o/dev/null",
            status=1,
            says="byte 40000000: past the limit of 10000000 snapshots",
        )

    def test_clocks_in_one_snapshot(self):
        self.run_on(
            "6{" + " ".join(f"1{{1:{n} 2:1}}" for n in range(128, 128 + 257)) + "}",
            status=1,
            says="256 clocks",
        )

    @native_only
    def test_ordinary_traces_run_in_little_address_space(self):
        trace = generated("compressed", 3_000_000)
        for options in ([], ["-zzstd"], ["--list"], ["--report"], ["--start=1ms"]):
            limited = self.run_on(
                trace,
                *options,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28)),
            )
            self.assertEqual(limited, self.run_on(trace, *options))

    def test_paths_that_keep_changing_are_refused(self):
        text = "6{1{1:6 2:9} 2:6} 10:1\n" + "".join(
            f"6{{1{{1:64 2:1}} 1{{1:200 2:1}}}} 10:{n}\n" for n in range(1, 8000)
        )
        for n in range(1000, 9000):
            text += f"6{{1{{1:6 2:9}} 1{{1:{n} 2:9}}}}\n6{{1{{1:200 2:9}} 1{{1:{n} 2:9}}}}\n8:9 58:200\n6{{1{{1:6 2:9}} 1{{1:{n} 2:8}}}}\n"
        self.run_on(text, status=1, says="steps spent on paths")
