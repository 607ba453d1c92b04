"""The data of --report, against --list, --slices and --summary. test_page.py has its page."""

import json
import re
from collections import Counter, defaultdict
from itertools import accumulate

from harness import ROOT, Test, generated


def data_of(page):
    return json.loads(re.search(rb'id="data">(.*?)</script>', page, re.S)[1])


def cells(flat, size):
    """By bucket, the `size` values of each cell."""
    rows = [flat[at : at + size + 1] for at in range(0, len(flat), size + 1)]
    return dict(zip(accumulate(row[0] for row in rows), (row[1:] for row in rows)))


def stints(rows, origin):
    """Each time that a thread other than the idle one has a CPU: cpu, tid, start and end."""
    running = {}
    for row in sorted((r for r in rows if r["kind"] == "sched_switch"), key=lambda r: r["ts"]):
        before, running[row["cpu"]] = running.get(row["cpu"]), row
        if before and before["tid"] and row["ts"] > before["ts"]:
            yield row["cpu"], before["tid"], before["ts"] - origin, row["ts"] - origin


def overlaps(start, end, width, phase):
    for bucket in range((start - phase) // width, (end - 1 - phase) // width + 1):
        yield bucket, min(end, phase + (bucket + 1) * width) - max(start, phase + bucket * width)


def switches(cpu, times, tids, name="t"):
    """A bundle of compact switches, at these times."""
    steps = " ".join(str(b - a) for a, b in zip([0, *times], times))
    zeros = "0 " * len(times)
    ids = " ".join(map(str, tids))
    return f'10:2 1{{1:{cpu} 4{{5:"{name}" 1:[{steps}] 2:[{zeros}] 3:[{ids}] 4:[{zeros}] 6:[{zeros}]}}}}\n'


class Data(Test):
    def report(self, trace, *arguments):
        page = self.run_on(trace, "--report", *arguments)
        self.assertLess(len(page), 2_000_000)
        return data_of(page)

    def slices_in(self, data, name):
        names, found = [], []
        for row, start, length, depth, text in data[name]["rows"]:
            names += [text] * isinstance(text, str)
            text = text if isinstance(text, str) else names[text]
            found.append(
                (length, start + int(data["origin"]), depth, text, data["rows"]["rows"][row][3])
            )
        return found

    def assert_scheduling(self, trace):
        data = self.report(trace)
        every = list(stints(self.rows(trace), int(data["origin"])))
        tids = [row[3] for row in data["rows"]["rows"]]
        self.assertEqual(len(data["cpuTiers"]["rows"]), data["cpuTiers"]["count"])
        for width, phase, *lanes in data["cpuTiers"]["rows"]:
            ran = defaultdict(Counter)
            for cpu, tid, start, end in every:
                for bucket, ns in overlaps(start, end, width, phase):
                    ran[cpu, bucket][tid] += ns
            shown = {
                (cpu[1], bucket): cell
                for cpu, lane in zip(data["cpus"]["rows"], lanes)
                for bucket, cell in cells(lane, 3).items()
            }
            self.assertEqual(shown.keys(), ran.keys())
            for key, (row, share, load) in shown.items():
                self.assertEqual(ran[key][tids[row]], max(ran[key].values()))
                self.assertLessEqual(abs(share - 100 * ran[key][tids[row]] / width), 0.5)
                self.assertLessEqual(abs(load - 100 * sum(ran[key].values()) / width), 0.5)
        ran = defaultdict(Counter)
        for _, tid, start, end in every:
            ran[tid].update(dict(overlaps(start, end, *data["activity"]["grid"])))
        width = data["activity"]["grid"][0]
        for row, flat in data["activity"]["rows"]:
            self.assertEqual(data["rows"]["rows"][row][6], sum(ran[tids[row]].values()))
            for bucket, (_, share) in cells(flat, 2).items():
                self.assertLessEqual(
                    abs(share - min(1000 * ran[tids[row]][bucket] / width, 1000)), 0.5
                )
        return data

    def test_each_cpu_names_the_thread_that_ran_most_at_every_width(self):
        for size in (20000, 900000):
            data = self.assert_scheduling(generated("ftrace", size))
            self.assertGreater(len(data["cpuTiers"]["rows"]), 2)

    def test_crowded_buckets_and_long_stints(self):
        times = [10**9 + 3 * n for n in range(4000)] + [2 * 10**9, 50 * 10**9]
        self.assert_scheduling(switches(0, times, [n * n % 7 for n in range(len(times))]))

    def test_the_slices_are_the_longest_and_the_totals_are_the_summarys(self):
        for size, arguments in [(30000, []), (30000, ["--min-duration=5us"]), (2500000, [])]:
            trace = generated("chrome", size)
            data = self.report(trace, *arguments)
            lines = self.run_on(trace, "--slices=jsonl", *arguments).splitlines()
            every = [
                (r["dur"], r["ts"], r["depth"], r["name"], r["tid"]) for r in map(json.loads, lines)
            ]
            ended = sorted((each for each in every if each[0] >= 0), reverse=True)
            kept = self.slices_in(data, "threadSlices")
            self.assertEqual(data["threadSlices"]["count"], len(ended))
            self.assertEqual(len(kept), min(len(ended), 20000))
            self.assertEqual([each[0] for each in kept], [each[0] for each in ended[: len(kept)]])
            self.assertLessEqual(set(kept), set(ended))
            self.assertEqual(
                {each[1:] for each in self.slices_in(data, "unended")},
                {each[1:] for each in every if each[0] < 0},
            )
            counted = sum(
                n for _, flat in data["activity"]["rows"] for n, _ in cells(flat, 2).values()
            )
            self.assertEqual(counted, len(every))
            self.assertEqual(
                data["minimums"]["rows"],
                [
                    [least, sum(each[0] < least for each in ended)]
                    for least in (10**3, 10**4, 10**5, 10**6)
                ],
            )
            summary = json.loads(self.run_on(trace, "--summary=json", *arguments))
            origin = int(data["origin"])
            self.assertEqual(
                [[*row[:5], row[5] + origin] for row in data["names"]["rows"]],
                [list(row.values()) for row in summary["slices"]],
            )
            self.assertEqual(
                [row[:3] for row in data["sources"]["rows"]],
                [list(row.values()) for row in summary["sources"] if row["bytes"]],
            )

    def test_a_thread_is_busy_inside_a_loop_that_never_ends(self):
        edges = [(10, 1), (20, 1), (25, 1), (30, 2), (50, 2), (70, 1), (75, 2)]
        text = "".join(f"8:{time} 10:2 11{{9:{kind} 11:1}}\n" for time, kind in edges)
        data = self.report("10:2 60{1:1 4{1:7 2:8}}\n" + text)
        self.assertEqual(data["rows"]["rows"], [[0, 7, "", 8, "", 4, 0, 35]])

    def test_times_that_jump_about_keep_their_counts(self):
        text = "".join(f"8:{(n * 7919 % 5000 + 1) * 2048} 10:2 900{{}}\n" for n in range(50000))
        data = self.report(text)
        total = sum(size for size, _ in cells(data["sizes"]["rows"][0][1], 2).values())
        self.assertEqual(total, data["sources"]["bytes"])
        self.assertGreater(data["sizes"]["grid"][0], 2048)

    def test_binaries_gpus_and_samples(self):
        data = self.report((ROOT / "corpus/payloads.trace").read_text())
        self.assertEqual(data["binaries"]["rows"], [["/lib", "abcd"], ["/heap", "68656170"]])
        self.assertEqual([row[4] for row in data["gauges"]["rows"]], ["/bin/app", "busy", "load"])
        self.assertEqual(data["gauges"]["rows"][0][-1][1], 4096)
        samples = "".join(f"8:{n * 4096} 10:2 66{{2:7 3:{8 + n % 3 // 2}}}\n" for n in range(1, 31))
        data = self.report(samples + "8:4096 10:2 66{17:1 3:8}")
        self.assertEqual(
            [
                (data["rows"]["rows"][row][3], count, sum(flat[1::2]))
                for row, count, flat in data["samples"]["rows"]
            ],
            [(8, 20, 20), (9, 10, 10)],
        )
        self.assertEqual(data["processes"]["rows"], [[0, 7, "", 0, 0, 30]])

    def test_values_keep_their_range_and_order_when_buckets_widen(self):
        values = {(n * 7919 % 20000 + 1) * 2048: n % 11 for n in range(20000)}
        memory = "".join(
            f"2{{1:{time} 2:1 340{{1:1 2:0 3:{size}}}}}" for time, size in values.items()
        )
        data = self.report(
            f"10:2 1{{1:0 {memory}}}\n8:5000 10:3 52{{2{{1:1 3:x000000000000f87f}}}}"
        )
        (width, phase), origin = data["gauges"]["grid"], int(data["origin"])
        expected = defaultdict(list)
        for time in sorted(values):
            expected[(time - origin - phase) // width].append(values[time])
        [gauge] = data["gauges"]["rows"]
        self.assertEqual(
            {bucket: cell for bucket, [cell] in cells(gauge[-1], 1).items()},
            {b: v[0] if min(v) == max(v) else [v[-1], min(v), max(v)] for b, v in expected.items()},
        )
        self.assertGreater(width, 2048)

    def test_a_stray_event_does_not_widen_the_buckets(self):
        bulk = "".join(f"8:{10**14 + n * 10**4} 10:2 11{{9:3}}\n" for n in range(100))
        data = self.report("8:1 10:2 11{9:3}\n" + bulk)
        self.assertLessEqual(max(data["sizes"]["grid"][0], data["activity"]["grid"][0]), 1024)

    def test_the_page_is_small_however_much_there_is(self):
        wide = "<" * 300
        cpus = "".join(
            switches(cpu, range(999, 600000, 999), range(cpu * 600, cpu * 600 + 600), wide)
            for cpu in range(400)
        )
        names = "".join(
            f'8:{n + 1} 10:3 11{{9:{1 + n % 3} 11:{n // 2} 23:"{n}{wide}"}}\n' for n in range(70000)
        )
        gauges = "".join(
            f"8:{n + 1} 10:4 52{{2{{1:{n} 3:0.123456789012}}}}\n8:{n + 1} 10:{n + 5} 66{{2:{n} 3:{n}}}\n"
            for n in range(9000)
        )
        data = self.report(cpus + names + gauges, *["--assume-clock=9999999:boottime"] * 900)
        for name in ("options", "rows", "names", "gauges", "samples", "trackSlices", "sequences"):
            self.assertIn(len(data[name]["rows"]), range(1, data[name]["count"]), name)
        self.assertRegex(data["names"]["rows"][0][0], "^.{200}…$")
