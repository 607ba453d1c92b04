"""--check"""

import json
import re
import subprocess

import notation
from harness import BOOT, COMMAND, ROOT, Test, case, generated

EVENT = "8:5000000000 10:2 11{9:3}\n"
CONFIG = "33{} 10:1\n"
ROUND = "8:1 69{3:1} 10:1\n8:1 69{3:1} 10:1\n8:1 69{4:1} 10:1\n"

# Packets that tell of a loss, then the finding's kind, its count and its statistic.
LOSSES = [
    ("1{1:0 3:1}", "ftrace_loss", 1, "ftrace_cpu_has_data_loss"),
    ("34{1:1 2{3:4}}\n34{1:2 2{3:9} 2{3:2}}", "ftrace_loss", 7, "ftrace_cpu_overrun_delta"),
    ("34{1:1 2{8:1}}\n34{1:2 2{4:2 8:4}}", "ftrace_loss", 5, "ftrace_cpu_dropped_events_delta"),
    ("34{1:1}\n34{1:2 10{2:3}}", "ftrace_loss", 3, "ftrace_kprobe_misses_delta"),
    ("34{1:2 9:5}", "ftrace_loss", 1, "ftrace_abi_errors"),
    ("35{1{1:90 13:20}}\n35{1{1:99 13:30}}", "overwritten", 30, "traced_buf_bytes_overwritten"),
    ("35{1{18:2} 1{18:3}}", "buffer_full", 5, "traced_buf_chunks_discarded"),
    ("35{1{19:2}}", "packet_loss", 2, "traced_buf_trace_writer_packet_loss"),
    ("42:1 11{9:3}\n42:1", "packet_loss", 1, "traced_buf_sequence_packet_loss"),
    ("35{1{9:2}}", "packet_loss", 2, "traced_buf_abi_violations"),
    ("35{1{6:2}}", "packet_loss", 2, "traced_buf_patches_failed"),
    ("35{11{4:2}}", "packet_loss", 2, "filter_errors"),
    ("35{14:2 15:1}", "failed_flush", 2, "traced_flushes_failed"),
    ("35{15:2}", "failed_flush", 1, "traced_final_flush_failed"),
    ("33{8:1 1{4:2} 1{4:1}}", "risky_config", 1, "config_write_into_file_discard"),
    ("66{17:5}\n66{17:6}\n66{17:7}", "lost_samples", 18, "perf_cpu_lost_records"),
    ("66{18:3}\n66{18:4}", "lost_samples", 1, "perf_samples_skipped_dataloss"),
    ("66{18:1}\n66{18:2}", "skipped_samples", 2, "perf_samples_skipped"),
    ("66{19{1:1}}", "lost_samples", 1, "perf_guardrail_stop_ts"),
    ("37{5{1:7 7:1}}", "incomplete_heap_profile", 1, "heapprofd_buffer_overran"),
    ("37{7:0}\n37{7:2}", "incomplete_heap_profile", 1, "heapprofd_missing_packet"),
    ("37{7:0}\n37{6:1 7:1}", "incomplete_heap_profile", 1, "heapprofd_non_finalized_profile"),
    ("56{1:7 5:1}\n56{1:7 6:2}", "incomplete_heap_graph", 1, "heap_graph_missing_packet"),
    ("56{1:7}\n56{1:7 5:1}", "incomplete_heap_graph", 1, "heap_graph_non_finalized_graph"),
    ("39{2{2:4}}\n39{}\n39{2{2:6}}", "source_error", 6, "android_log_num_failed"),
    ("132{21:4}", "source_error", 4, "systemd_journal_num_failed"),
    ("1001{2:1}", "source_error", 1, "android_video_size_cap_hit"),
    ("49{6:1}", "source_error", 1, "metatrace_overruns"),
    ("47{3:1}", "source_error", 1, "packages_list_has_read_errors"),
    ('12{2{1:1 2:"a"}}', "uncleared_state", 1, "interned_data_skipped_incremental_state_invalid"),
    ("11{9:4 11:5 30:1}", "refused_event", 1, "track_event_counter_invalid_track_uuid"),
    (
        '60{2:"a"}\n60{1:1 4{1:7}}\n60{1:2 3{}}\n60{1:3 3{1:7}}',
        "refused_descriptor",
        3,
        "track_descriptor_missing_uuid",
    ),
]


def atrace(*lines):
    events = "".join(
        f'2{{1:{10**6 * (n + 1)} 2:7 3{{2:"{line}"}}}}' for n, line in enumerate(lines)
    )
    return f"10:2 1{{1:0 {events}}}"


def complete(*slices):
    """Each is a start, and a duration in microseconds or None for a begin."""
    return "10:2 13:1 60{1:1 4{1:7 2:7}}\n" + "".join(
        f"8:{start * 1000} 10:2 11{{11:1 {'9:1' if dur is None else f'6{{2:88 3:{dur}}}'}}}\n"
        for start, dur in slices
    )


class Check(Test):
    def check(self, trace, *arguments, status=0):
        text = self.run_on(trace, "--check", *arguments, status=status).decode()
        found = json.loads(self.run_on(trace, "--check=json", *arguments, status=status))
        for finding in found["findings"]:
            self.assertIn(" ".join(finding["message"].split()), " ".join(text.split()))
        return found

    def only(self, trace, kind, says, *arguments, status=0):
        [finding] = [
            f for f in self.check(trace, *arguments, status=status)["findings"] if f["kind"] == kind
        ]
        self.assertRegex(
            " | ".join(str(finding.get(key)) for key in ("message", "remedy", "statistic")), says
        )
        if "options" in finding:
            self.assert_remedied(trace, finding)
        return finding

    def assert_remedied(self, trace, finding):
        for option in finding["options"].split():
            self.assertIn(option.split("=")[0], finding["remedy"])
        data = notation.trace(trace) if isinstance(trace, str) else trace
        for command in (finding["options"].split(), ["--check=json"]):
            done = subprocess.run([*COMMAND, *command], input=data, capture_output=True)
            self.assertNotEqual(done.returncode, 1, done.stderr)
            data = done.stdout
        self.assertNotIn(finding["kind"], [f["kind"] for f in json.loads(data)["findings"]])

    def kinds(self, trace, *arguments, status=0):
        return [f["kind"] for f in self.check(trace, *arguments, status=status)["findings"]]

    def test_the_summary(self):
        text = (
            BOOT
            + "6{1{1:6 2:15000000000} 1{1:3 2:11000010000} 1{1:1 2:1790000010000000000}} 10:1\n8:1000000001 58:3 10:2 11{9:3}\n8:6000000000 10:2 11{9:3}"
        )
        found = self.check(text)
        self.assertEqual(
            [
                found[key]
                for key in (
                    "trace_clock",
                    "packets",
                    "first_ts",
                    "last_ts",
                    "last_utc",
                    "payloads",
                    "findings",
                )
            ],
            [
                6,
                4,
                5000000001,
                6000000000,
                "2026-09-21T14:13:21.000000000Z",
                {"clock_snapshot": 2, "track_event": 2},
                [],
            ],
        )
        self.assertEqual(
            [
                found["clocks"][1][key]
                for key in ("name", "snapshots", "packets", "drift_ppm", "path")
            ],
            ["monotonic", 2, 1, 1.0, ["boottime"]],
        )

    def test_no_false_alarms(self):
        for shape in ("chrome", "sdk", "ftrace", "snapshots"):
            found = self.check(generated(shape, 500000))["findings"]
            # The generator stops in the middle of slices.
            self.assertLessEqual(
                {(f["kind"], f["severity"]) for f in found}, {("unended_slices", "note")}
            )
        sound = ["34{1:2 2{3:9}}", "34{1:1 2{3:9}}", "33{1{4:2}}", "35{1{1:5} 14{}}", "42:1 13:1"]
        for packet in sound:
            self.assertEqual(self.kinds(BOOT + EVENT + packet + " 10:3"), [], packet)

    def test_what_the_recorder_says_that_it_lost(self):
        for packets, *expected in LOSSES:
            text = "".join(f"8:5000000001 10:3 {line}\n" for line in packets.split("\n"))
            self.assertEqual(
                [
                    [finding[key] for key in ("kind", "count", "statistic")]
                    for finding in self.check(BOOT + EVENT + text)["findings"]
                ],
                [expected],
                packets,
            )

    def test_events_that_the_trace_processor_refuses(self):
        self.only("8:5 11{9:3}\n" * 3, "no_sequence_id", "^3 packets.*missing_sequence_id")
        self.only(
            "10:2 11{9:3}\n10:2 52{2{1:1}}\n10:2 52{}", "refused_event", "^2 events with no t"
        )

    def test_events_that_a_windowed_sort_drops(self):
        def at(*seconds):
            return "".join(f"8:{second * 10**9} 10:2 11{{9:3}}\n" for second in seconds)

        rounds = at(10, 11) + ROUND + at(20, 21) + ROUND
        self.only(rounds + at(30, 9, 12, 10), "late_events", "^2 packets.*--full-sort")
        self.assertEqual(self.kinds(rounds + at(11, 30)), [])
        self.assertEqual(self.kinds(at(10, 11) + ROUND + at(9, 21) + ROUND + at(10)), [])
        many = "".join(f"8:{n * 1000} 10:2 13:1 11{{9:3}}\n" for n in range(1, 5000))
        self.only(many + ROUND + ROUND + "8:4000000 10:2 11{9:3}", "late_events", "^1 packet")

    def test_a_stray_event(self):
        bulk = "".join(f"8:{10**14 + n * 10**6} 58:6 10:2 11{{9:3}}\n" for n in range(30))
        for time, says in [(10**13, "25 h"), (2 * 10**14, "^1 packet with")]:
            self.only(bulk + f"8:{time} 58:6 10:2 11{{9:3}}", "stray_events", says)
        self.only(
            bulk + f"10:3 1{{1:0 2{{1:9 3{{}}}} 2{{1:{10**14} 3{{}}}}}}", "stray_events", "^1 "
        )
        self.assertEqual(self.kinds(bulk + "8:1 58:6 10:2 60{1:5}\n8:1 58:6 10:2 900{}"), [])
        hourly = "".join(f"8:{n * 4000 * 10**9} 58:6 10:2 11{{9:3}}\n" for n in range(1, 5000))
        self.assertEqual(self.kinds(hourly[: hourly.index("\n", 900)]) + self.kinds(hourly), [])

    def test_slices_that_never_end(self):
        frame = ["B|7|outer\xe9", "B|7|inner", "E|7"]
        finding = self.only(atrace(*frame * 3), "unended_slices", r'^3 .*"outer\?+" at 1000000')
        self.assertEqual(finding["severity"], "warning")
        finding = self.only(atrace("B|7|main", *frame[1:] * 3), "unended_slices", '"main"')
        self.assertEqual(finding["severity"], "note")
        self.assertEqual(self.kinds(atrace("S|7|state|1", *frame[1:] * 3, "B|7|last")), [])

    def test_slices_that_do_not_nest(self):
        self.only(complete((1, 10), (5, 10)), "misnested_slices", "^1 slice.*overlapping")
        self.only(complete((1, 10), (5, None), (20, 1)), "misnested_slices", "^1 .*misplaced_end")
        self.only(complete(*[(n + 1, None) for n in range(515)]), "misnested_slices", "^3 .*depth")

    def test_times_in_the_wrong_unit_or_epoch(self):
        def at(*times):
            return "".join(f"8:{time} 10:2 11{{9:3}}\n" for time in times)

        self.only(at(179 * 10**13, 179 * 10**13 + 2500000), "microseconds", "2.5 s.*2026-09-21")
        self.only(at(*range(100, 1100, 10)), "microseconds", "100 packets within 990 ns")
        self.assertEqual(self.kinds(at(179 * 10**13, 179 * 10**13 + 10**9)), [])
        self.only(at(179 * 10**16), "unix_times", "boottime.*56 years.*2026-09-21.*realtime")
        named = f"6{{1{{1:6 2:{179 * 10**16}}}}} 10:1\n"
        self.only(named + at(179 * 10**16), "unix_times", "realtime")
        self.assertEqual(self.kinds(BOOT + EVENT, f"--shift={179 * 10**16}"), [])

    def test_an_empty_or_unfinished_file(self):
        started = CONFIG + "8:1 69{2:1} 10:1\n"
        self.assertEqual(self.check(b"")["first_ts"], None)
        self.only(b"", "empty", "no packets")
        self.only(started + "35{} 10:1", "empty", "no events")
        self.only(started + EVENT, "no_ending", "cut short")
        self.assertEqual(self.kinds(started + EVENT + "35{} 10:1"), [])

    def test_the_gate(self):
        noted, warned = (EVENT + f"8:5000000000 10:3 66{{18:{reason}}}" for reason in (1, 3))
        for trace, statuses in [(noted, (0, 0)), (warned, (0, 2)), (b"", (2, 2))]:
            for level, status in zip(("error", "WARNING"), statuses):
                for mode in ("--check=json", "--report"):
                    self.run_on(trace, mode, f"--fail-on={level}", status=status)
        self.assertEqual(
            self.said.split(": ", 2)[2],
            "1 finding that --fail-on refuses: the worst is empty; --check has the remedies\n",
        )
        self.run_on(b"", "--fail-on=error", status=1, says="needs --check")
        self.run_on(b"", "--check", "--fail-on=note", status=1, says="error or warning")

    def test_the_recipe_for_ci(self):
        recipe = re.search(
            r"normclock (.*--fail-on.*) \S+", (ROOT / "docs/checking.md").read_text()
        )
        started = notation.trace(BOOT + CONFIG + "8:5000000000 69{2:1} 10:1\n" + EVENT)
        sound = started + notation.trace("35{1{1:100 13:0}} 10:1")
        for trace, status in [
            (sound, 0),
            (b"", 2),
            (sound[:-3], 2),
            (started, 2),
            (sound + b"\7", 1),
            (sound + notation.trace("8:1 13:2 10:9 11{9:3}\n" * 9), 2),
            (started + notation.trace("35{1{1:100 13:50}} 10:1"), 2),
        ]:
            self.run_on(trace, *recipe[1].split(), status=status)

    def test_one_early_snapshot_is_no_join(self):
        def snapshot(ms):
            return f"6{{1{{1:6 2:{ms * 10**6}}} 1{{1:3 2:{ms * 10**6 - 5}}}}} 10:1\n"

        text = snapshot(5000) + snapshot(4990) + "8:6000000000 58:3 10:2 11{9:3}"
        self.assertEqual(self.kinds(text), ["early_snapshot"])
        self.only(text, "early_snapshot", "by up to 10 ms\\. ")

    def test_joined_traces_have_no_suspend(self):
        later = (
            "6{1{1:6 2:305000000000000} 1{1:3 2:2000000000} 1{1:1 2:1790300000000000000}} 10:1\n"
        )
        self.assertEqual(self.kinds(BOOT + CONFIG + EVENT + later + CONFIG), ["concatenated"])
        parts = [self.write(f"{n}", text + CONFIG + EVENT) for n, text in enumerate((BOOT, later))]
        self.assertNotIn("concatenated", self.kinds(b"", *parts))

    def test_a_missing_link_is_named(self):
        event = "8:5 58:200 10:2 11{9:3}\n"
        self.only(
            BOOT + event,
            "no_path",
            "clock 200 to boottime.*no valid snapshot.*unknown_source_clock",
            status=2,
        )
        self.only(
            BOOT + "6{1{1:200 2:1} 1{1:201 2:1}} 10:1\n" + event,
            "no_path",
            "linked to clock 201, but.*clock_sync_failure_no_path",
            status=2,
        )
        self.only(
            case("four-hops-resolve-five-do-not"),
            "no_path",
            "through clock 131.*more than 4",
            status=2,
        )
        self.only(
            case("snapshot-arrives-late"), "no_path", "Raise --lookahead", "--lookahead=0", status=2
        )

    def test_an_unlabelled_clock_and_the_remedy_works(self):
        text = BOOT + "8:5000000100 10:2 11{9:3}\n"
        for time, clock in [(1000000200, "monotonic"), (1790000000000000200, "realtime")]:
            stray = text + f"8:{time} 10:7 11{{9:3}}"
            self.only(stray, "unlabelled_clock", f"Sequence 7.*--assume-clock=7:{clock}")
            self.assertEqual(self.check(stray, f"--assume-clock=7:{clock}")["findings"], [])
        self.only(text + "8:900000000000000 10:7 11{9:3}", "unlabelled_clock", "no snapshot lists")

    def test_suspends(self):
        self.only(case("suspend-moves-monotonic"), "suspend", "60 s.*10000000000 and 80000000000")

    def test_the_wall_clock_stepping(self):
        self.only(case("wall-clock-steps-back"), "wall_clock_step", "min back", status=2)
        self.only(
            BOOT + "6{1{1:6 2:6000000000} 1{1:3 2:2000000000} 1{1:1 2:1790000031000000000}} 10:1",
            "wall_clock_step",
            "30 s forward",
        )

    def test_a_ring_buffer(self):
        text = (
            BOOT
            + "8:1 13:2 10:2 11{9:3}\n8:5000000000 58:6 10:3 11{9:3}\n8:25000000000 58:6 10:3 11{9:3}"
        )
        self.only(
            text, "lost_state", r"25\.0%.*clear_period_ms: 2000 .*needs_incremental_state_invalid"
        )

    def test_a_sequence_clock_with_no_sequence_id(self):
        self.only(
            case("sequence-clock-without-a-sequence"),
            "no_sequence_id",
            "2 packets.*trusted_packet_sequence_id",
            status=2,
        )

    def test_a_unit_on_the_trace_clock(self):
        self.only(
            "6{1{1:6 2:5 4:1000}} 10:1",
            "unit_on_trace_clock",
            "unit_multiplier_ns.*invalid_clock_snapshots",
            status=2,
        )

    def test_times_before_zero(self):
        self.only(
            case("descriptor-at-time-zero"),
            "before_zero",
            "before zero.*negative_timestamp_dropped",
            status=2,
        )

    def test_concatenated_traces(self):
        self.only(case("concatenated-boots"), "concatenated", "invalid_clock_snapshots")
        self.only("33{} 10:1\n33{} 10:1", "concatenated", "trace config")

    def test_a_cut_off_end_and_damage(self):
        self.only(notation.trace(BOOT) + b"\x0a\x09\x40", "cut_off", "3 bytes left over", status=2)
        self.only(notation.trace(BOOT) + b"\7", "damage", "--salvage", status=1)

    def test_events_in_payloads_with_no_path(self):
        self.only("6{1{1:6 2:5}} 10:1\n10:2 39{1{5:9}}", "unplaced_in_payload", "logs")
        self.only(
            "6{1{1:6 2:5}} 10:1\n10:2 1{1:0 5:4 2{1:9}}",
            "unplaced_ftrace",
            "monotonic_raw",
            status=2,
        )

    def test_the_worst_comes_first(self):
        found = self.check(
            case("suspend-moves-monotonic") + notation.trace("8:1 13:2 10:9\n8:1 58:200 10:8"),
            status=2,
        )
        self.assertEqual([f["severity"] for f in found["findings"]], ["error", "warning", "note"])
