"""The model's shortcuts change nothing: tapes, shapes, and kernel events that repeat."""

import json
import os
import random

from harness import BOOT
from test_model import THREAD, ModelTest, legacy

BEGIN, END, INSTANT = 1, 2, 3
NAMES = ["a", "b", "c"]


def pair(edges):
    """Slices of one thread's (ts, type, name), which are in the order of the stream."""
    stack, found, instants = [], [], []
    for ts, kind, name in sorted(edges, key=lambda edge: edge[0]):
        instants = [t for t in instants if t == ts] if kind == INSTANT else []
        if kind == BEGIN:
            stack.append((ts, name))
        elif kind == INSTANT:
            found.append((ts, 0, len(stack) + len(instants), name))
            instants.append(ts)
        elif stack:
            began, name = stack.pop()
            found.append((began, ts - began, len(stack), name))
    return found + [(ts, -1, depth, name) for depth, (ts, name) in enumerate(stack)]


def busy_threads(seed, count):
    """Threads whose events are nearly in order, often share a time, and come by three ways."""
    rng, clocks = random.Random(seed), {6: 100, 7: 100, 8: 100}
    interned = " ".join(f'2{{1:{i + 1} 2:"{name}"}}' for i, name in enumerate(NAMES))
    lines = [
        f"10:{t} 13:1 12{{{interned}}} 59{{11{{11:{t}}}}} 60{{1:{t} 4{{1:5 2:{t}}}}}"
        for t in clocks
    ]
    edges = {tid: [] for tid in clocks}
    tid = 6
    for _ in range(count):
        tid = rng.choice(list(clocks)) if rng.random() < 0.1 else tid
        clocks[tid] += rng.choice([0, 0, 1, 5, 3_000_000_000 if rng.random() < 0.01 else 9])
        ts = clocks[tid] - (rng.randrange(20) if rng.random() < 0.05 else 0)
        kind, name = rng.choice([BEGIN, BEGIN, END, END, END, INSTANT]), rng.choice(NAMES)
        named = "" if kind == END else rng.choice([f"10:{NAMES.index(name) + 1}", f'23:"{name}"'])
        way = rng.random()
        if way < 0.03 and kind != INSTANT:
            fields = legacy("B" if kind == BEGIN else "E", f"18:5 19:{tid}")
            lines.append(f"8:{ts} 10:{tid} 11{{11:0 {named} {fields}}}")
        elif way < 0.06:
            lines.append(f"8:{ts} 10:{tid % 3 + 6} 11{{9:{kind} {named} 11:{tid}}}")
        else:
            lines.append(f"8:{ts} 10:{tid} 11{{9:{kind} {named}}}")
        edges[tid].append((ts, kind, name))
    return "\n".join(lines) + "\n", sorted((*s, tid) for tid in edges for s in pair(edges[tid]))


class Tapes(ModelTest):
    def rows_of(self, trace, *arguments):
        rows = map(json.loads, self.run_on(trace, "--slices=jsonl", *arguments).splitlines())
        return sorted(tuple(row[k] for k in ("ts", "dur", "depth", "name", "tid")) for row in rows)

    def test_late_events_and_ties_pair_as_if_all_were_sorted(self):
        for seed, count in [(1, 300), (2, 300), (3, 3000), (4, 40000)]:
            text, expected = busy_threads(seed, count)
            self.assertEqual(self.rows_of(text), expected, seed)

    def test_a_cut_holds_the_slices_that_lie_inside_it(self):
        text, expected = busy_threads(5, 3000)
        start, end = expected[len(expected) // 3][0], expected[len(expected) // 2][0]

        def inside(rows):
            return [r for r in rows if start < r[0] and 0 <= r[1] and r[0] + r[1] < end]

        piece = self.run_on(text, f"--start={start}", f"--end={end}")
        self.assertGreater(len(inside(expected)), 100)
        self.assertEqual(inside(self.rows_of(piece)), inside(expected))

    def test_more_busy_tracks_than_there_are_tapes(self):
        lines, expected = [], []
        for track in range(1, 120):
            lines.append(f'10:2 60{{1:{track} 2:"t"}}')
            for at in range(0, 1200, 4):
                lines.append(f'8:{at + 1} 10:2 11{{9:1 23:"n{track}" 11:{track}}}')
                lines.append(f"8:{at + 3} 10:2 11{{9:2 11:{track}}}")
                expected.append((at + 1, 2, 0, f"n{track}", None))
        self.assertEqual(self.rows_of("\n".join(lines)), sorted(expected))


class ExtraCounters(ModelTest):
    """Events of a known shape, each with a delta for one counter and a value for another."""

    TEXT = (
        '10:2 60{1:8 2:"sum" 8{5:1}}\n10:2 60{1:9 2:"level" 8{}}\n'
        + "10:2 13:1 59{11{11:1 31:8 31:9}} 60{1:1 4{1:5 2:6}}\n"
        + "".join(f'8:{1000 + i} 10:2 11{{9:3 23:"x" 12:2 12:{i % 100}}}\n' for i in range(300))
    )

    def expected(self, numbers, names=("sum", "level")):
        rows = [[(1000 + i, "sum", 2 * i + 2), (1000 + i, "level", i % 100)] for i in numbers]
        return [row for pair in rows for row in pair if row[1] in names]

    def counters(self, trace):
        return self.columns(trace, "ts name value", kinds={"counter"})

    def test_each_is_listed(self):
        self.assertEqual(self.counters(self.TEXT), self.expected(range(300)))

    def test_a_cut_keeps_their_totals(self):
        piece = self.run_on(self.TEXT, "--start=1100", "--end=1200")
        self.assertEqual(self.counters(piece), self.expected(range(100, 200)))

    def test_one_can_be_dropped(self):
        kept = self.run_on(self.TEXT, "--drop=name:level")
        self.assertEqual(self.counters(kept), self.expected(range(300), ["sum"]))

    def test_a_category_that_is_interned_after_its_first_uses(self):
        def uses(first):
            return "".join(f"8:{first + i} 10:2 11{{9:3 3:1}}\n" for i in range(50))

        text = THREAD + uses(100) + '10:2 12{1{1:1 2:"late"}}\n' + uses(200)
        categories = [row[0] for row in self.slices(text, "category")]
        self.assertEqual(categories, ["unknown(1)"] * 50 + ["late"] * 50)


def bundle(cpu, *events, extra=""):
    body = " ".join(f"2{{1:{ts} 2:{tid} {fields}}}" for ts, tid, fields in events)
    return f"10:9 {extra} 1{{1:{cpu} {body}}}\n"


def line(text):
    return f'3{{2:"{text}"}}'


class Repeats(ModelTest):
    def test_the_same_bytes_on_another_cpu_are_on_that_cpu_s_track(self):
        def softirqs(cpu, first):
            return bundle(cpu, *((first + i, 0, f"{24 + i % 2}{{1:3}}") for i in range(6)))

        text = softirqs(0, 10) + softirqs(1, 20) + softirqs(0, 30)
        expected = [
            (first + i, 1, f"SoftIrq Cpu {cpu}")
            for cpu, first in [(0, 10), (1, 20), (0, 30)]
            for i in (0, 2, 4)
        ]
        self.assertEqual(
            [row[:2] + row[3:] for row in self.slices(text, "ts dur depth track")], expected
        )

    def test_the_same_switch_on_another_cpu_counts_there(self):
        def turns(cpu, first):
            to, back = '4{1:"i" 2:0 5:"t" 6:7}', '4{1:"t" 2:7 5:"i" 6:0}'
            return bundle(cpu, *((first + 5 * i, 0, back if i % 2 else to) for i in range(8)))

        text = '2{1{1:7 3:"p"} 2{1:7 3:7}}\n' + turns(0, 100) + turns(3, 102)
        summary = json.loads(self.run_on(text, "--summary=json"))
        self.assertEqual([(p["pid"], p["cpu_ns"]) for p in summary["processes"]], [(7, 40)])
        cpus = self.columns(text, "cpu", kinds={"sched_switch"})
        self.assertEqual(cpus, [(0,)] * 8 + [(3,)] * 8)

    def test_the_same_bytes_from_another_machine_are_its_own(self):
        events = [(10 + i, 6, line("E|5" if i % 2 else "B|5|x")) for i in range(4)]
        text = bundle(0, *events) + bundle(0, *events, extra="98:7")
        self.assertEqual(
            sorted(self.slices(text, "ts depth machine"), key=str),
            sorted([(10, 0, 7), (10, 0, None), (12, 0, 7), (12, 0, None)], key=str),
        )

    def test_a_call_s_number_means_another_once_the_architecture_is_known(self):
        def calls(first):
            return bundle(0, *((first + i, 6, f"{329 + i % 2}{{1:0}}") for i in range(4)))

        text = calls(10) + '45{1{1:"Linux" 4:"x86_64"}}\n' + calls(20)
        names = [row[0] for row in self.slices(text, "name")]
        self.assertEqual(names, ["sys_0", "sys_0", "sys_read", "sys_read"])

    def test_lines_that_differ_only_at_their_ends(self):
        names = [size * "n" + last for size in range(40, 140, 3) for last in "xyx"]
        text = bundle(0, *((10 + i, 6, line(f"I|5|{name}")) for i, name in enumerate(names)))
        self.assertEqual([row[0] for row in self.slices(text, "name")], names)
        self.assertEqual(self.columns(text, "name"), [(f"I|5|{name}",) for name in names])

    def test_more_different_events_than_are_kept_in_either_loop(self):
        names = [f"n{i % 35000}" for i in range(40000)]
        text = "".join(
            bundle(0, *((10 + i, 6, line(f"I|5|{names[i]}")) for i in range(first, first + 100)))
            for first in range(0, len(names), 100)
        )
        trace = self.write("t", text).read_bytes()
        for portable in ({}, {"NORMCLOCK_PORTABLE": "1"}):
            rows = self.run_on(trace, "--slices", env={**os.environ, **portable}).splitlines()[1:]
            self.assertEqual([row.split(b"\t")[3].decode() for row in rows], names)

    def test_a_malformed_event_is_noticed_each_time(self):
        events = "2{1:10 2:6 3:<1205>} 2{1:11 2:6 3:<1205>}"
        cut_short = "raw 0a15 0a13 0800 1208080a10061a021205 1208080b10061a\n"
        report = self.run_on(
            BOOT + cut_short + f"10:9 1{{1:0 {events}}}\n" * 2, "--check", status=2
        )
        self.assertRegex(report.decode(), "3 payloads damaged")

    def test_rows_that_wait_may_be_of_any_size(self):
        long_name, large_id = "n" * 70000, 2**32 - 1
        text = bundle(0, (10, 6, line("a")), (11, 6, line(long_name)), (12, large_id, line("b")))
        self.assertEqual(
            self.columns(text, "tid name"), [(6, "a"), (6, long_name), (large_id, "b")]
        )
