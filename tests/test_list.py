"""--list"""

import subprocess

import notation
from harness import BOOT, COMMAND, ROOT, Test, case

PAYLOADS = (ROOT / "corpus/payloads.trace").read_text()
APP = (ROOT / "corpus/app.trace").read_text()
FTRACE = (ROOT / "corpus/ftrace.trace").read_text()


class List(Test):
    def test_the_two_fixed_answers(self):
        self.assertEqual(
            self.columns(case("clock-sync"), "ts value"),
            [
                (1, 3),
                (102, 5),
                (1003, 7),
                (1005, 9),
                (3007, 14),
                (2006, 11),
                (2010, 12),
                (2013, 13),
                (3010, 15),
            ],
        )
        self.assertEqual(
            self.columns(case("gpu-memory-totals"), "pid value name"),
            [(0, 123, "0"), (1, 234, "0"), (2, 345, "1")],
        )
        self.assertEqual(
            self.run_on(b"", "--list"), b"ts\tkind\tmachine\tcpu\tpid\ttid\tname\tvalue\n"
        )
        self.assertEqual(self.rows(b""), [])

    def test_track_events(self):
        self.assertEqual(
            self.columns(
                PAYLOADS,
                "ts kind pid tid name value",
                kinds=["slice_begin", "slice_end", "counter", "instant"],
            ),
            [
                (5000010000, "slice_begin", 10, 11, "draw", None),
                (5000010000, "counter", 10, None, "real", 1.5),
                (5000020000, "slice_begin", 10, 11, "draw", None),
                (5000030000, "slice_begin", 10, 11, "load", None),
                (5000040000, "slice_begin", 12, 13, "far", 5000000),
                (5000050000, "counter", 10, None, "real", 1.75),
                (5005150000, "slice_end", 10, 11, None, None),
                (5005160000, "slice_end", 10, 11, None, None),
                (5005170000, "instant", 10, 11, None, None),
                (5000000500, "counter", None, None, "MemTotal", 5120),
            ],
        )

    def test_events_inside_payloads(self):
        self.assertEqual(
            self.columns(
                PAYLOADS, "ts kind name value", kinds=["log", "sample", "gpu_counter", "power_rail"]
            ),
            [
                (5000010000, "log", "draw: text", 6),
                (5000150000, "sample", None, None),
                (5002150000, "sample", None, None),
                (5000000100, "gpu_counter", "busy", 0.5),
                (5000000200, "gpu_counter", "load", 7),
                (5000000400, "sample", None, None),
                (5000000700, "log", 'tag: hi a=1 b=1.000000 c="d"', 4),
                (5004000000, "log", ": ", 4),
                (5001000000, "power_rail", "rail", 9),
                (5003000000, "power_rail", "rail", 19),
                (5003000000, "power_rail", "1", 1),
            ],
        )
        self.assertEqual(
            [
                ts
                for ts, name in self.columns(PAYLOADS, "ts name", kinds=["packet"])
                if name == "pixel_modem_events"
            ],
            [5000000900, 5003000900],
        )

    def test_ftrace(self):
        rows = self.columns(FTRACE, "ts kind cpu tid name")
        self.assertEqual(len(rows), 24)
        for row in [
            (1010, "ftrace", 0, 5, "B|5|draw"),
            (1060, "sched_switch", 0, 6, "next"),
            (2400, "ftrace", 0, 5, "custom"),
            (1040, "ftrace", 1, 6, "tracing_mark_write"),
            (1070, "ftrace", 1, 6, "generic"),
            (1060, "gpu_mem_total", 1, None, "0"),
            (1610, "sched_switch", 1, 6, "a"),
            (1920, "sched_waking", 1, 6, "a"),
        ]:
            self.assertIn(row, rows)

    def test_json_has_every_key_on_every_row(self):
        keys = "ts kind machine cpu pid tid name value".split()
        for options, expected in [([], keys), (["--clock=realtime"], keys + ["utc"])]:
            for row in self.rows(APP, *options):
                self.assertEqual(list(row), expected)

    def test_kernel_rows_get_pids_that_come_later(self):
        expected = [(10, 11), (20, 21), (None, 30), (0, 0), (10, 11)]
        for options in ([], ["--drop=name:rain"], ["--start=0s"]):
            self.assertEqual(
                self.columns(APP, "pid tid", *options, kinds=["sched_switch"]), expected
            )

    def test_rows_that_wait_keep_their_order(self):
        self.assertEqual(self.columns(APP * 300, "ts kind"), self.columns(APP, "ts kind") * 300)

    def test_rows_that_repeat_have_their_own_times_and_cpus(self):
        trace, expected = '8:1 2{1{1:2 3:"p"} 2{1:5 3:2}} 10:1\n', []
        for n, cpu in enumerate([0, 7, 12, 345, 1022, 1023, 2000] * 3):
            start = 10 + 100 * n + (n % 5 == 4) * 2**40
            texts = ["x", "=y\t", "z" * 100, "w" * 200] * 2
            events = [f'2{{1:{start + i} 2:5 3{{2:"{text}"}}}}' for i, text in enumerate(texts)]
            trace += f"1{{1:{cpu} {' '.join(events)}}} 10:2\n"
            expected += [(start + i, cpu, 2, text) for i, text in enumerate(texts)]
        self.assertEqual(self.columns(trace, "ts cpu pid name", kinds=["ftrace"]), expected)
        self.assertEqual(
            self.run_on(trace, "--list"), self.run_on(trace, "--list", "--lookahead=0")
        )

    def test_a_thread_id_that_is_used_again(self):
        trace = "".join(
            f'8:{time} 2{{1{{1:{pid} 3:"p"}} 2{{1:5 3:{pid}}}}} 10:1\n'
            f'1{{1:0 2{{1:{time + 1} 2:1 20{{1:"t" 2:5}}}}}} 10:2\n'
            for time, pid in [(100, 2), (200, 3)]
        )
        self.assertEqual(self.columns(trace, "pid tid"), [(2, 5), (3, 5)])

    def test_a_live_pipe_does_not_wait_for_pids(self):
        lines = APP.splitlines()
        process = subprocess.Popen(
            [*COMMAND, "--list", "--lookahead=0"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        with process:
            process.stdin.write(notation.trace("\n".join(lines + [lines[-2]])))
            process.stdin.flush()
            pids = []
            while len(pids) < 10:
                cells = process.stdout.readline().decode().split("\t")
                pids += [cells[4]] if cells[1] == "sched_switch" else []
        self.assertEqual([pids[:2], pids[5:7]], [["10", ""], ["10", "20"]])

    def test_rows_that_wait_are_printed_before_damage(self):
        damaged = notation.trace(APP) + b"\7" + notation.trace(APP)
        self.assertEqual(self.rows(damaged, status=1), self.rows(APP))

    def test_delta_coded_counters_start_again_with_their_sequence(self):
        text = (
            '10:2 13:1 59{11{31:7}} 60{1:7 2:"c" 8{4:10 5:1}}\n'
            + "8:1 10:2 11{9:4 11:7 30:2}\n8:2 10:2 11{9:3 12:1}\n" * 30
        )
        values = self.columns(text + "8:3 10:2 13:1 11{9:4 11:7 30:-4}", "value", kinds=["counter"])
        self.assertEqual(
            values, [(step + 30 * n,) for n in range(30) for step in (20, 30)] + [(-40,)]
        )

    def test_counters_of_a_known_shape_read_as_the_first_did(self):
        tracks = '10:2 13:1 60{1:7 2:"c" 8{4:10}}\n10:2 60{1:8 2:"not a counter"}\n'
        events = ["11:7 30:2", "11:7 30:-3", "11:7 44:0.25", "11:8 30:5", "11:9 44:1.5"]
        lines = "".join(f"8:1 10:2 11{{9:4 {fields}}}\n" for fields in events)
        self.assertEqual(
            self.columns(tracks + lines * 40, "name value"),
            [("c", 20), ("c", -30), ("c", 2.5), (None, 5), (None, 1.5)] * 40,
        )

    def test_reals_read_back_exactly(self):
        reals = [0.1, -2.5, 1234.000001, 1.0e-7, 1.5e300, 0.30000000000000004]
        text = "".join(f"8:1 10:2 11{{9:4 11:7 44:{real:.17e}}}\n" for real in reals)
        self.assertEqual(
            self.columns(text + "8:1 10:2 11{9:4 11:7 44:x000000000000f87f}", "value"),
            [(real,) for real in reals] + [(None,)],
        )

    def test_names_stay_text(self):
        names = [
            b"=1+1",
            b"a\tb\nc\\d\x1b[2J\xc2\x9b",
            b'"q',
            b"\xff\xed\xa0\x80caf\xc3\xa9\xf0\x9f\x99\x82",
        ]
        trace = notation.trace("".join(f"8:1 10:2 11{{9:3 23:<{name.hex()}>}}\n" for name in names))
        self.assertEqual(
            [
                line.split("\t")[6]
                for line in self.run_on(trace, "--list").decode().splitlines()[1:]
            ],
            ["\\=1+1", "a\\tb\\nc\\\\d\\x1b[2J\\xc2\\x9b", '\\"q', "\\xff\\xed\\xa0\\x80café🙂"],
        )
        self.assertEqual(
            self.columns(trace, "name"), [(name.decode(errors="replace"),) for name in names]
        )

    def test_time_options_and_windows(self):
        text = BOOT + "".join(f"8:{5000000000 + n} 10:2 98:0 11{{9:3}}\n" for n in (10, 20, 30))
        self.assertEqual(
            self.columns(text, "ts", "--shift=-5s", "--start=10ns", "--end=30"), [(20,)]
        )
        self.assertEqual(
            self.run_on(
                text, "--list", "--clock=realtime", "--start=2026-09-21T16:13:20.00000003+02:00"
            ).splitlines(),
            [
                b"ts\tkind\tmachine\tcpu\tpid\ttid\tname\tvalue\tutc",
                b"1790000000000000030\tinstant\t\t\t\t\t\t\t2026-09-21T14:13:20.000000030Z",
            ],
        )
        self.assertEqual(self.columns(case("remote-machine"), "machine")[:2], [(None,), (77,)])
