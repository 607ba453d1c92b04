"""Each file in cases/ is a trace with the time that each of its packets must get."""

import gzip
import itertools

import notation
from harness import ROOT, Test, case, generated, times
from notation import packets, values


def ftrace_times(packet):
    compact = [
        itertools.accumulate(values(b"".join(b"\x08" + v for v in split(packed)), 1))
        for number in (1, 7)
        for packed in values(packet, 1, 4, number)
    ]
    return values(packet, 1, 2, 1) + list(itertools.chain(*compact))


def split(packed):
    ends = [at + 1 for at, byte in enumerate(packed) if byte < 0x80]
    return [packed[start:end] for start, end in zip([0, *ends], ends)]


def is_added(packet):
    return next(notation.fields(packet))[0] == 10 and {n for n, _ in notation.fields(packet)} - {
        10,
        98,
    } in ({6}, {54}, {107})


class Cases(Test):
    def check(self, text):
        lines = [
            line
            for line in text.splitlines()
            if line and line[0] != "#" and not line.startswith("raw")
        ]
        settings = dict(line[2:].split(" ", 1) for line in lines if line[0] == "@")
        status = 2 if "=> unplaced" in text else 0
        output = self.run_on(text, status=status)
        self.assertEqual(self.run_on(output, status=status), output)
        self.assertEqual(self.run_on(b"", self.write("in", text), status=status), output)
        self.assertLessEqual(
            {
                p
                for packet in packets(output)
                if not values(packet, 98)
                for p in values(packet, 6, 2)
            },
            {int(settings["clock"])},
        )
        self.assertEqual(values(output, 1, 59, 58), [])
        if "times" in settings:
            self.assertEqual(times(output), [int(time) for time in settings["times"].split()])
            return
        sources = [line for line in lines if line[0] != "@"]
        kept = [packet for packet in packets(output) if not is_added(packet)]
        self.assertEqual(len(kept), len(sources))
        for line, packet in zip(sources, kept):
            answer = line.partition("=> ")[2]
            if answer in ("lost", "unplaced"):
                self.assertEqual(values(packet, 8), values(notation.trace(line), 1, 8), line)
                self.assertEqual(len(values(packet, 58)), 1, line)
            elif answer.startswith("ftrace"):
                self.assertEqual(",".join(map(str, ftrace_times(packet))), answer[7:], line)
                self.assertEqual(values(packet, 1, 5), [], line)
            elif answer:
                self.assertEqual(values(packet, 8), [int(answer)], line)
                self.assertEqual(values(packet, 11, 1) + values(packet, 11, 16), [], line)
                self.assertIn(
                    values(packet, 58),
                    ([], [int(settings["clock"])] if values(packet, 69) else []),
                    line,
                )


for path in sorted(ROOT.glob("tests/cases/*.trace")):
    setattr(
        Cases,
        "test_" + path.stem.replace("-", "_"),
        lambda self, path=path: self.check(path.read_text()),
    )


class LargerShapes(Test):
    def test_a_length_prefix_grows(self):
        start = "6{1{1:6 2:1000000000000000} 1{1:64 2:0 3:1}} 59{58:64} 13:1 10:7\n"
        sizes = [*range(100, 130), *range(16360, 16390)] * 3
        output = self.run_on(
            start + "".join(f'8:1 10:7 11{{23:"{"x" * size}"}}\n' for size in sizes)
        )
        self.assertEqual(times(output), [10**15 + n + 1 for n in range(len(sizes))])
        self.assertEqual([len(name) for name in values(output, 1, 11, 23)], sizes)

    def test_the_same_clock_id_on_many_sequences(self):
        ids = [2 + 65536 * n for n in range(500)]
        text = "".join(
            f"6{{1{{1:6 2:{n}}} 1{{1:64 2:0 3:1}}}} 59{{58:64}} 13:1 10:{n}\n" for n in ids
        )
        text += "".join(f"8:3 10:{n} 11{{9:3}}\n" for n in ids) * 2
        self.assertEqual(times(self.run_on(text)), [n + step for step in (3, 6) for n in ids])

    def test_frequent_snapshots(self):
        text = "".join(
            f"6{{1{{1:6 2:{1000 * n + n * n}}} 1{{1:64 2:{1000 * n}}}}} 10:4\n" for n in range(2000)
        )
        text += "".join(f"8:{1000 * n + 5} 58:64 10:4 11{{9:3}}\n" for n in range(0, 2000, 7))
        self.assertEqual(
            times(self.run_on(text)), [1000 * n + n * n + 5 for n in range(0, 2000, 7)]
        )

    def test_compressed_files_of_several_members(self):
        plain = case("incremental-microseconds")
        expected = self.run_on(plain)
        for first, second in itertools.product(["gzip", "zstd"], repeat=2):
            file = notation.compress(first, plain[:50]) + notation.compress(second, plain[50:])
            self.assertEqual(self.run_on(file), expected)
        self.assertEqual(self.run_on(gzip.compress(plain) + bytes(512)), expected)
        self.assertEqual(
            self.run_on(b"\x50\x2a\x4d\x18\x02\0\0\0hi" + notation.compress("zstd", plain)),
            expected,
        )

    def test_empty_input_is_an_empty_trace(self):
        self.assertEqual(self.run_on(b""), b"")
        self.assertEqual(self.said, "")

    def test_a_late_snapshot_far_away(self):
        trace = notation.trace("8:5 58:200 10:900 11{9:3}") + generated("sdk", 6_000_000)
        trace += notation.trace("6{1{1:6 2:1000} 1{1:200 2:0}} 10:900")
        expected = self.run_on(b"", self.write("in", trace))
        self.assertEqual(times(expected)[0], 1005)
        for data in (trace, gzip.compress(trace, 1), notation.compress("zstd", trace)):
            self.assertEqual(self.run_on(data), expected)
            self.assertEqual(self.run_on(data, "--lookahead=7M"), expected)
            self.run_on(data, "--lookahead=5M", status=2, says="1 packet unplaced")

    def test_a_bounded_look_ahead_is_measured_from_each_packet(self):
        waiting, filler = "8:5 58:200 10:1 11{9:3}\n", f'10:1 900:"{"x" * 1000}"\n'
        text = waiting + filler * 2 + waiting + filler * 2 + "6{1{1:6 2:1000} 1{1:200 2:0}} 10:1"
        self.assertEqual(times(self.run_on(text, "--lookahead=3000", status=2)), [5, 1005])
        self.assertEqual(times(self.run_on(text, "--lookahead=0", status=2)), [5, 5])

    def test_unplaced_drop_keeps_state(self):
        text = '6{1{1:6 2:1}} 10:1\n8:5 58:200 10:2 13:1 12{2{1:1 2:"n"}} 11{9:3}\n8:6 58:200 10:2 11{9:3}\n8:7 10:2 11{9:3 10:1}'
        output = self.run_on(text, "--unplaced=drop", status=2)
        self.assertEqual(self.columns(output, "ts name"), [(7, "n")])
        self.assertEqual(len(packets(output)), 3)
        self.run_on(
            text, "--unplaced=FAIL", "-o", "out", status=1, says="byte 12: a packet is unplaced"
        )
        self.assertEqual(self.names(), [])

    def test_samples_stay_put_when_legacy_deltas_go(self):
        text = "6{1{1:6 2:5000000} 1{1:3 2:0}} 10:1\n44{1:5 2:6 6:1000} 10:3 13:1\n10:3 11{1:10 9:3}\n10:3 54{1:1 2:5}\n10:3 11{1:1 9:3}"
        self.assertEqual(
            self.columns(self.run_on(text), "ts"), [(6010000,), (6015000,), (6016000,)]
        )

    def test_a_trace_clock_that_is_named_too_late_to_wait_for(self):
        text = (
            "8:5 10:1 69{2:1}\n"
            + f'10:1 900:"{"x" * 600000}"\n' * 2
            + "6{1{1:6 2:9} 1{1:3 2:2} 2:3} 10:1"
        )
        self.run_on(text, status=2, says="late change of trace clock")
