"""--start, --end and --split. The cut fuzz target is the property test."""

import gzip

from harness import BOOT, ROOT, Test, generated, times
from notation import packets, values

THREAD = '10:2 13:1 59{11{11:1 31:7}} 12{2{1:1 2:"outer"} 2{1:2 2:"inner"}} 60{1:1 4{1:5 2:6}}\n10:2 60{1:7 2:"time" 8{5:1}}\n'


def prints(cpu, *events):
    return (
        f"10:9 1{{1:{cpu} "
        + " ".join(f'2{{1:{ts} 2:5 3{{2:"{text}"}}}}' for ts, text in events)
        + "}\n"
    )


class Cut(Test):
    def cut(self, trace, start, end):
        return self.run_on(trace, f"--start={start}", f"--end={end}")

    def in_time_order(self, trace, keys):
        return sorted(self.columns(trace, keys), key=lambda row: row[0])

    def test_open_slices_show_from_the_start_and_close_at_the_end(self):
        text = (
            THREAD
            + "8:10 10:2 11{9:1 10:1 12:100}\n8:20 10:2 11{9:1 10:2 12:1}\n8:30 10:2 11{9:2 12:2}\n8:60 10:2 11{9:3 10:2 12:4}\n8:90 10:2 11{9:2 12:8}"
        )
        output = self.cut(text, 50, 80)
        self.assertEqual(
            self.columns(output, "ts kind tid name"),
            [
                (50, "slice_begin", 6, "outer"),
                (60, "instant", 6, "inner"),
                (80, "slice_end", 6, None),
            ],
        )
        self.assertEqual(values(output, 1, 11, 12), [100, 107])

    def test_begins_that_come_out_of_order_on_several_sequences(self):
        text = (
            '8:20 10:2 11{9:1 11:9 23:"inner"}\n8:50 10:2 11{9:1 11:9 23:"at the start"}\n8:70 10:2 11{9:2 11:9}\n8:12 10:3 11{9:2 11:9}\n'
            '8:11 10:3 11{9:1 11:9 23:"closed"}\n8:10 10:4 11{9:1 11:9 23:"outer"}'
        )
        self.assertEqual(
            [name for _, name in self.in_time_order(self.cut(text, 50, 80), "ts name")],
            ["outer", "inner", "at the start", None, None, None],
        )

    def test_an_edge_that_comes_a_whole_trace_late(self):
        text = '8:1 10:2 11{9:1 11:9 23:"first"}\n8:3 10:2 11{9:2 11:9}\n'
        text += (
            "".join(f"8:{n} 10:2 11{{9:{1 + n % 2} 11:9}}\n" for n in range(10, 9010))
            + '8:2 10:3 11{9:1 11:9 23:"late"}\n8:9500 10:2 11{9:3}'
        )
        self.assertEqual(
            self.columns(self.run_on(text, "--start=9400"), "ts name"),
            [(9400, "first"), (9500, None)],
        )

    def test_atrace_across_cpus(self):
        text = prints(
            0, (10, "B|5|outer"), (30, "E|5"), (35, "S|5|load|1"), (36, "C|5|level|3")
        ) + prints(1, (20, "B|5|inner"), (31, "C|5|level|2"), (60, "hello"))
        self.assertCountEqual(
            self.columns(self.cut(text, 50, 80), "ts name"),
            [
                (50, "B|5|outer"),
                (50, "S|5|load|1"),
                (50, "C|5|level|3"),
                (60, "hello"),
                (80, "E|5"),
                (80, "F|5|load|1"),
            ],
        )

    def test_what_is_in_progress_in_ftrace(self):
        rows = self.columns(
            self.cut((ROOT / "corpus/ftrace.trace").read_text(), 1090, 1700), "ts cpu tid name"
        )
        self.assertCountEqual(
            [row[2:] for row in rows if row[0] == 1090],
            [
                (5, "B|5|draw"),
                (5, "binder_transaction"),
                (5, "G|5|track|name|1"),
                (5, "dma_fence_init"),
                (5, "cpu_frequency"),
                (6, "next"),
                (6, "B|0|binder reply"),
                (6, "80"),
                (6, "workqueue_execute_start"),
                (6, "dma_fence_wait_start"),
                (None, "0"),
                (5, "a"),
            ],
        )
        self.assertIn((1610, 1, 6, "a"), rows)

    def test_slices_from_before_tracing_started_are_not_open(self):
        self.assertEqual(
            self.columns(
                self.cut("8:15 10:1 69{2:1}\n" + prints(0, (10, "B|5|old"), (60, "x")), 50, 80),
                "name",
            ),
            [("x",)],
        )

    def test_each_payload_is_cut_event_by_event(self):
        text, start, end = (ROOT / "corpus/payloads.trace").read_text(), 5002000000, 5004500000
        rows = self.rows(self.cut(text, start, end))
        self.assertEqual(
            [r for r in rows if start < r["ts"] < end],
            [r for r in self.rows(text) if start < r["ts"] < end],
        )
        self.assertEqual({min(r["ts"] for r in rows), max(r["ts"] for r in rows)}, {start, end})
        self.assertCountEqual(
            [
                (r["name"], r["value"])
                for r in rows
                if r["ts"] == start and "value" in r and r["kind"] != "log"
            ],
            [
                ("real", 1.75),
                ("busy", 0.5),
                ("load", 7),
                ("0", 4096),
                ("rail", 9),
                ("far", 3040000),
            ],
        )

    def test_an_unknown_payload_goes_by_its_time_and_stays_if_it_has_none(self):
        output = self.cut(
            '8:10 10:2 1500:"a"\n8:60 10:2 1500:"b"\n10:2 1500:"c"\n8:61 10:2 11{9:3}', 50, 80
        )
        self.assertEqual(values(output, 1, 1500), [b"b", b"c"])

    def test_state_that_the_window_does_not_need_is_left_out(self):
        text = "".join(
            f'10:2 13:1 12{{2{{1:1 2:"name {n}"}}}} 60{{1:{n}}}\n8:{n} 10:2 13:2 11{{9:3 10:1 11:{n}}}\n'
            for n in range(1, 100)
        )
        output = self.cut(text, 50, 51)
        self.assertEqual((self.columns(output, "name"), len(packets(output))), ([("name 50",)], 2))

    def test_the_kinds_of_time(self):
        text = BOOT + "".join(f"8:{5000000000 + n * 10**9} 10:2 11{{9:3}}\n" for n in range(1, 6))
        for start, end in [
            ("1s", "-1s"),
            ("7000000000", "9000000000"),
            ("2026-09-21T14:13:22Z", "2026-09-21 10:13:24-0400"),
        ]:
            self.assertEqual(times(self.cut(text, start, end)), [7000000000, 8000000000])
        self.assertEqual(
            self.run_on(
                text, "--start=5s", status=1, says="misses the trace.*6000000000 to 10000000000"
            ),
            b"",
        )
        self.run_on(text, "--start=3s", "--end=2s", status=1, says="does not start before it ends")
        self.run_on(
            "8:1 10:1 11{9:3}", "--end=2026-09-21T14:13:22Z", status=1, says="realtime has no path"
        )

    def test_a_split_has_every_event_once(self):
        trace = generated("ftrace", 300000)
        self.run_on(trace, "--split=20ms", "-o", "100%%-%02d.gz")
        whole, found = self.rows(trace), []
        first = min(row["ts"] for row in whole if row["kind"] != "packet")
        self.assertGreater(len(self.names()), 2)
        for index, name in enumerate(self.names()):
            self.assertEqual(name, f"100%-{index:02}.gz")
            start = first + index * 20_000_000
            found += [
                row
                for row in self.rows(gzip.decompress((self.folder / name).read_bytes()))
                if start < row["ts"] < start + 20_000_000
            ]
        self.assertEqual(
            sorted(map(str, found)),
            sorted(
                str(row) for row in whole if row["ts"] > first and (row["ts"] - first) % 20_000_000
            ),
        )

    def test_a_split_s_limits(self):
        text = "8:1 10:1 11{9:3}\n8:2561 10:1 11{9:3}"
        self.run_on(text, "--split=10", "-op%d", status=1, says="257 pieces.*--split=11ns")
        for pattern in ("%s", "%d%n", "%d%d", "p%"):
            self.run_on(text, "--split=11", "-o", pattern, status=1, says="one %d")
        self.assertEqual(self.names(), [])
        self.run_on(text, "--split=11", "-op%d")
        self.assertEqual(len(self.names()), 233)
