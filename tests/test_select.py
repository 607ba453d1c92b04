"""--keep, --drop, --min-duration and --around"""

import glob
import json

import kernel_cases
import notation
from harness import BOOT, ROOT, Test
from test_model import events, kernel, legacy

APP = (ROOT / "corpus/app.trace").read_text()
THREAD = BOOT + '10:2 13:1 60{1:1 4{1:10 2:11 5:"main"}}\n'
EVERY_SLICE = ["frame", "load", "draw", "rain", "frame"]


def begin(time, name, more=""):
    return f'8:{time} 10:2 11{{9:1 11:1 23:"{name}" {more}}}\n'


def end(time):
    return f"8:{time} 10:2 11{{9:2 11:1}}\n"


class Selecting(Test):
    def slices(self, trace, *arguments, keys="ts dur name pid process tid thread"):
        rows = map(json.loads, self.run_on(trace, "--slices=jsonl", *arguments).splitlines())
        rows = sorted(rows, key=lambda row: (row["ts"], -row["dur"]))
        return [tuple(row[key] for key in keys.split()) for row in rows]

    def kept(self, trace, *arguments):
        """The slices' names. They must be as in the whole trace, both printed and written."""
        printed = self.slices(trace, *arguments)
        self.assertEqual(self.slices(self.run_on(trace, *arguments)), printed)
        self.assertLessEqual(set(printed), set(self.slices(trace)))
        return [row[2] for row in printed]

    def kinds(self, trace, *arguments):
        listed = self.columns(trace, "kind", *arguments)
        self.assertCountEqual(self.columns(self.run_on(trace, *arguments), "kind"), listed)
        return [kind for kind, in listed]


class Rules(Selecting):
    def test_each_kind(self):
        for rules, names in {
            "--keep=name:*": EVERY_SLICE,
            "--keep=name:frame": ["frame", "frame"],
            "--drop=name:[fl]*": ["draw", "rain"],
            "--drop=process:app": ["rain"],
            "--drop=process:10": ["rain"],
            "--keep=process:storaged": ["rain"],
            "--drop=thread:render": ["load", "rain"],
            "--drop=thread:11": ["load", "rain"],
            "--drop=category:net": ["frame", "draw", "rain", "frame"],
            "--drop=category:io,net": ["frame", "draw", "rain", "frame"],
            "--keep=category:io": ["load", "draw", "rain"],
            "--keep=source:ftrace/print": ["draw"],
            "--keep=source:ftrace_events": ["draw"],
            "--drop=source:ftrace/*": ["frame", "load", "rain", "frame"],
        }.items():
            with self.subTest(rules):
                self.assertEqual(self.kept(APP, rules), names)

    def test_keeps_of_one_kind_add_up_and_all_else_narrows(self):
        keeps = ["--keep=name:draw", "--keep=name:load"]
        self.assertEqual(self.kept(APP, *keeps), ["load", "draw"])
        self.assertEqual(self.kept(APP, *keeps, "--keep=source:track_event"), ["load"])
        self.assertEqual(self.kept(APP, *keeps, "--drop=name:d*"), ["load"])

    def test_least_duration(self):
        self.assertEqual(self.kept(APP, "--min-duration=100"), ["frame", "load", "draw", "frame"])
        self.assertEqual(self.kept(APP, "--min-duration=501"), ["load", "frame"])

    def test_an_end_goes_with_its_begin_wherever_it_lies(self):
        trace = THREAD + end(40) + begin(20, "inner") + end(30) + begin(10, "outer")
        self.assertEqual(self.kept(trace, "--drop=name:inner"), ["outer"])
        self.assertEqual(self.kept(trace, "--drop=name:outer"), ["inner"])
        self.assertEqual(self.slices(trace, "--drop=name:outer", keys="depth"), [(1,)])

    def test_an_end_from_another_source_stays_with_its_begin(self):
        trace = THREAD + begin(10, "mixed") + '1{1:0 2{1:20 2:11 3{2:"E|10\\n"}}} 10:3'
        self.assertEqual(self.kept(trace, "--drop=source:ftrace/print"), ["mixed"])

    def test_an_ignored_begin_does_not_appear_once_the_first_has_gone(self):
        lines = [(10, "S"), (15, "S"), (20, "F"), (25, "F")]
        events = "".join(f'2{{1:{ts} 2:11 3{{2:"{phase}|10|job|1"}}}}' for ts, phase in lines)
        trace = THREAD + f"1{{1:0 {events}}} 10:3"
        self.assertEqual(self.slices(trace, keys="ts dur"), [(10, 10)])
        self.assertEqual(self.kept(trace, "--min-duration=11"), [])

    def test_a_child_that_is_cut_short_keeps_its_duration(self):
        def event(time, phase, name):
            return f'8:{time} 10:2 11{{22:"c" 23:"{name}" 6{{2:{ord(phase)} 10:7}}}}\n'

        trace = THREAD + event(10, "b", "parent") + event(20, "b", "child")
        trace += event(30, "e", "parent") + event(40, "e", "child")
        self.assertEqual(self.slices(trace, keys="dur"), [(20,), (10,)])
        self.assertEqual(self.kept(trace, "--keep=name:*"), ["parent", "child"])

    def test_a_queue_is_thinned_like_any_track(self):
        steps = [(10, 415, 1), (11, 415, 2), (12, 416, 1), (50, 416, 2)]
        events = "".join(f'2{{1:{ts} 2:0 {kind}{{1:7 3:{n} 4:"t"}}}}' for ts, kind, n in steps)
        trace = BOOT + f"1{{1:0 {events}}} 10:3"
        self.assertEqual(self.slices(trace, "--min-duration=5", keys="ts dur"), [(12, 38)])
        self.assertEqual(self.kept(trace, "--min-duration=5"), ["fence"])
        self.assertEqual(self.run_on(trace, "--min-duration=1"), self.run_on(trace))
        self.assertEqual(self.kept(trace, "--min-duration=99"), [])

    def test_every_kernel_case_thins_to_any_one_name(self):
        for path in kernel_cases.CASES:
            trace = kernel_cases.trace(path.read_text())
            for name in {name for name, in self.slices(trace, keys="name") if name}:
                for rule in ("keep", "drop"):
                    with self.subTest(path.name, name=name, rule=rule):
                        self.kept(trace, f"--{rule}=name:{glob.escape(name)}")

    def test_names_and_owners_that_only_dropped_events_give(self):
        trace = kernel(
            (1, 0, '4{5:"early" 6:11}'),
            (2, 0, '4{5:"worker" 6:11}'),
            (3, 0, '4{5:"alone" 6:12}'),
            *((4 + n, tid, '3{2:"I|10|mark"}') for n, tid in enumerate((10, 11))),
            *((10 + tid, tid, "58{2:1}") for tid in (10, 11, 12)),
        )
        for window in ([], ["--start=2"], ["--start=15"]):
            written = self.run_on(trace, "--keep=source:ftrace/workqueue*", *window)
            self.assertEqual(
                self.slices(written, keys="pid tid thread"),
                [(10, 10, None), (10, 11, "worker"), (None, 12, "alone")],
            )
            self.assertNotIn(("sched_switch",), self.columns(written, "kind"))

    def test_a_state_that_the_next_one_ends(self):
        trace = kernel(*((ts, 0, f'489{{1:"disk" 2:{n}}}') for ts, n in ((5, 1), (9, 0), (20, 2))))
        written = self.run_on(trace, "--drop=name:Active")
        self.assertEqual(
            self.slices(written, keys="ts dur name track"), [(5, 4, "Resuming", "disk")]
        )

    def test_a_child_that_only_a_dropped_parent_ends(self):
        trace = THREAD + begin(10, "parent") + begin(20, "child")
        trace += '8:30 10:2 11{9:2 11:1 23:"parent"}\n' + begin(40, "next")
        written = self.run_on(trace, "--keep=name:child")
        self.assertEqual(self.slices(written, keys="ts dur track"), [(20, 10, None)])

    def test_a_function_that_only_its_caller_ends_needs_a_process(self):
        trace = kernel(
            (1, 7, "437{2:1}"), (2, 7, "437{2:2}"), (5, 7, "438{3:1}"), (9, 7, "438{3:1}")
        )
        self.run_on(trace, "--drop=name:0x1", status=2, says="process is not known")
        self.assertEqual(self.kept("8:1 10:3 2{2{1:7 3:6}}\n" + trace, "--drop=name:0x1"), ["0x2"])

    def test_a_slice_that_outlasts_its_parent(self):
        trace = THREAD + begin(10, "parent") + f'8:20 10:2 11{{23:"long" {legacy("X", "3:1")}}}\n'
        trace += end(30) + begin(40, "next") + end(50) + begin(60, "last") + end(70)
        self.assertEqual(self.kept(trace, "--drop=name:next"), ["parent", "long", "last"])

    def test_legacy_steps_keep_their_arguments_and_the_durations_of_the_whole(self):
        steps = [("S", "a", 1), ("T", "a", 1), ("S", "a", 2), ("F", "a", 2), ("F", "a", 2)]
        trace = THREAD + events(
            *(
                (10 + n, f'22:"c" 23:"{name}" 4{{10:"n{n}" 4:1}} {legacy(phase, f"10:{cookie}")}')
                for n, (phase, name, cookie) in enumerate(steps)
            )
        )
        keys = "ts dur pid track args"
        printed = self.slices(trace, "--min-duration=1", keys=keys)
        self.assertEqual([row[:2] for row in printed], [(10, 4), (12, 1)])
        self.assertEqual(self.slices(self.run_on(trace, "--min-duration=1"), keys=keys), printed)

    def test_a_counter_stays_when_the_write_that_it_ends_goes(self):
        trace = '45{1{1:"Linux" 4:"aarch64"}} 10:1\n'
        trace += kernel((1, 11, "329{1:64}"), (2, 11, '3{2:"C|10|level|5"}'), (3, 11, "330{1:64}"))
        written = self.run_on(trace, "--drop=name:sys_write")
        self.assertIn((2, 5), self.columns(written, "ts value"))
        self.assertEqual(self.slices(written), [])

    def test_a_binder_call_stays_without_its_reply(self):
        trace = THREAD + (
            "1{1:0 2{1:10 2:11 50{1:1 3:20}} 2{1:12 2:21 51{1:1}} "
            "2{1:14 2:21 50{1:2 3:10 4:11 5:1}} 2{1:30 2:11 51{1:2}}} 10:3"
        )
        self.assertEqual(self.kept(trace, "--keep=thread:11"), ["binder transaction"])
        self.assertEqual(self.kept(trace, "--drop=thread:11"), ["binder reply"])

    def test_a_binder_reply_stays_when_the_call_is_cut_to_nothing(self):
        trace = THREAD + f'8:1000 10:2 11{{11:1 23:"parent" {legacy("X", "3:1")}}}\n'
        trace += begin(1500, "open") + begin(4000, "later")
        trace += kernel((2000, 11, "50{1:1 3:20}"), (2500, 21, "51{1:1}"))
        self.assertIn("binder reply", self.kept(trace, "--drop=name:later"))

    def test_flow_steps_go_with_their_slices(self):
        step = '8:15 10:2 11{11:1 22:"c" 23:"arrow" 6{2:115 6:7}}\n'
        trace = THREAD + begin(10, "a") + step + end(20) + begin(30, "b") + end(40)
        for name, count in (("a", 0), ("b", 1)):
            written = self.run_on(trace, f"--drop=name:{name}")
            self.assertEqual(len(notation.values(written, 1, 11, 6)), count)

    def test_scheduling_stays_unless_its_source_goes(self):
        for rule, count in {
            "--keep=process:storaged": 5,
            "--drop=thread:render": 5,
            "--keep=name:draw": 5,
            "--drop=source:ftrace/sched_switch": 0,
            "--keep=source:track_event": 0,
        }.items():
            self.assertEqual(self.kinds(APP, rule).count("sched_switch"), count, rule)

    def test_counters_have_names_and_owners(self):
        for rule, count in {
            "--keep=name:memory": 2,
            "--keep=name:frame": 0,
            "--drop=process:app": 0,
            "--drop=thread:render": 2,
            "--keep=category:gfx": 2,
            "--min-duration=1s": 2,
        }.items():
            self.assertEqual(self.kinds(APP, rule).count("counter"), count, rule)

    def test_logs_go_by_their_own_ids(self):
        entry = '1{{2:{0} 3:{1} 5:1790000000000001000 6:"tag" 8:"text"}}'
        trace = APP + f"39{{{entry.format(10, 11)} {entry.format(77, 78)}}} 10:5\n"
        for rule, pids in {
            "--keep=process:app": [10],
            "--keep=process:77": [77],
            "--drop=thread:render": [77],
            "--keep=name:frame": [10, 77],
        }.items():
            self.assertEqual(self.columns(trace, "pid", rule, kinds=["log"]), [(p,) for p in pids])

    def test_the_process_list_goes_only_by_name(self):
        for rule, count in (("--keep=source:track_event", 1), ("--drop=source:process_tree", 0)):
            self.assertEqual(
                self.columns(APP, "name", rule, kinds=["packet"]).count(("process_tree",)), count
            )

    def test_a_reused_pid_is_two_processes(self):
        trace = BOOT + (
            '1{1:0 2{1:10 2:1 235{1:50 2:"first" 3:0}} 2{1:20 2:50 3{2:"I|50|old\\n"}} '
            '2{1:30 2:1 235{1:50 2:"second" 3:0}} 2{1:40 2:50 3{2:"I|50|new\\n"}}} 10:2'
        )
        self.assertEqual(self.kept(trace, "--keep=process:first"), ["old"])
        self.assertEqual(self.kept(trace, "--keep=process:50"), ["old", "new"])

    def test_with_a_window(self):
        written = self.run_on(APP, "--drop=name:frame", "--start=1250", "--end=1700")
        self.assertEqual(self.slices(written, keys="name"), [("load",), ("draw",), ("rain",)])

    def test_every_other_mode(self):
        summary = json.loads(self.run_on(APP, "--summary=json", "--keep=name:draw"))
        self.assertEqual([row["name"] for row in summary["slices"]], ["draw"])
        check = json.loads(self.run_on(APP, "--check=json", "--keep=source:ftrace/print"))
        self.assertEqual((check["first_ts"], check["last_ts"]), (1200, 1300))
        self.assertIn(b'"cpus":{"rows":[[0,0,', self.run_on(APP, "--report"))
        self.assertNotIn(
            b'"cpus":{"rows":[[0,0,', self.run_on(APP, "--report", "--keep=source:track_event")
        )


class Mistakes(Selecting):
    def test_a_pattern_that_matches_nothing_names_the_nearest(self):
        for option, says in {
            "--keep=process:storage": "no process matches 'storage'; the nearest is 'storaged'",
            "--drop=process:99": "no process matches '99'",
            "--keep=thread:Render": "no thread matches 'Render'; the nearest is 'render'",
            "--keep=category:gxf": "no category matches 'gxf'; the nearest is 'gfx'",
            "--drop=name:memroy": "no name matches 'memroy'; the nearest is 'memory'",
            "--drop=source:sched_switch": "the nearest is 'ftrace/sched_switch'",
            "--around=fame": "no slice matches 'fame'; the nearest is 'frame'",
        }.items():
            for mode in ([], ["--slices"]):
                self.assertEqual(self.run_on(APP, option, *mode, status=1, says=says), b"")
        self.run_on(BOOT, "--keep=category:x", status=1, says="the trace names none")

    def test_the_nearest_is_a_pattern_that_matches(self):
        for name in ("draw[0]*", "dr\\xc3\\xa4w\\x1b[2J", "draw" + "x" * 300):
            trace = THREAD + begin(10, name)
            self.run_on(trace, "--keep=name:drew", status=1)
            self.assertTrue(self.said.isascii() and "\x1b" not in self.said)
            nearest = self.said.split("the nearest is '")[1].rsplit("'", 1)[0]
            self.assertEqual(len(self.slices(trace, f"--keep=name:{nearest}")), 1)

    def test_damage_writes_nothing(self):
        damaged = notation.trace(APP) + b"\x07" * 9
        self.assertEqual(self.run_on(damaged, "--keep=name:frame", status=1), b"")


class Around(Selecting):
    TICKS = BOOT + "10:3 60{1:9 8{}}\n"
    TICKS += "".join(f"8:{time} 10:3 11{{9:4 11:9 30:1}}\n" for time in range(1, 1000))

    def window(self, trace, *arguments):
        times = self.columns(self.TICKS + trace, "ts", *arguments, kinds=["counter"])
        return times[0][0], times[-1][0] + 1

    def test_the_longest_and_its_margin(self):
        trace = THREAD + begin(100, "a1") + end(150) + begin(300, "a2") + end(500)
        trace += begin(600, "a3") + end(800) + begin(900, "never")
        self.assertEqual(self.window(trace, "--around=a?"), (280, 520))
        self.assertEqual(self.window(trace, "--around=a1", "--margin=7"), (93, 157))
        self.assertEqual(self.window(trace, "--around=*", "--margin=0"), (300, 500))
        self.assertEqual(self.window(trace, "--around=a1", "--margin=1h"), (1, 1000))
        self.assertEqual(self.window(trace, "--around=never", "--margin=0"), (900, 999))
        self.assertEqual(self.window(trace, "--around=a?", "--drop=name:a2"), (580, 820))
        self.assertEqual(self.window(trace, "--around=a2", "--drop=name:a2"), (280, 520))

    def test_an_instant(self):
        trace = THREAD + '8:70 10:2 11{9:3 11:1 23:"mark"}'
        self.assertEqual(self.window(trace, "--around=mark"), (70, 71))

    def test_a_cut_and_a_split(self):
        written = self.run_on(APP, "--around=frame")
        self.assertIn((2000, 600, "frame"), self.slices(written, keys="ts dur name"))
        self.assertNotIn(("draw",), self.slices(written, keys="name"))
        self.run_on(APP, "--around=frame", "--margin=0", "--split=200", "-o", "%d.pftrace")
        self.assertEqual(self.names(), ["0.pftrace", "1.pftrace", "2.pftrace"])
