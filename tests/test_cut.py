"""--start, --end and --split. The cut fuzz target is the property test."""

import gzip

from harness import BOOT, ROOT, generated, times
from notation import packets, values
from test_model import LEGACY_THREAD, ModelTest, events, kernel, legacy

THREAD = '10:2 13:1 59{11{11:1 31:7}} 12{2{1:1 2:"outer"} 2{1:2 2:"inner"}} 60{1:1 4{1:5 2:6}}\n10:2 60{1:7 8{1:1 5:1}}\n'


def prints(cpu, *timed):
    return (
        f"10:9 1{{1:{cpu} "
        + " ".join(f'2{{1:{ts} 2:5 3{{2:"{text}"}}}}' for ts, text in timed)
        + "}\n"
    )


def flow(number, flow_id):
    return f"{number}:x{flow_id.to_bytes(8, 'little').hex()}"


class CutTest(ModelTest):
    def cut(self, trace, start, end, **expected):
        return self.run_on(trace, f"--start={start}", f"--end={end}", **expected)


class OddPackets(CutTest):
    def test_a_descriptor_counts_before_an_event_in_one_packet_and_not_after(self):
        text = THREAD + '8:10 10:2 60{1:8 2:"mine" 5:1} 11{9:3 11:8 23:"a"}\n'
        text += '8:11 10:2 11{9:3 11:9 23:"b"} 60{1:9 2:"ignored" 5:1}\n'
        text += events((50, '9:3 11:8 23:"c"'), (51, '9:3 11:9 23:"b"'))
        again = "".join(f"8:12 10:2 60{{1:{n} 5:1}} 11{{9:3 11:{n}}}\n" for n in range(20, 60))
        self.assertEqual(self.slices(THREAD + again, "tid"), [(6,)] * 40)
        expected = [("c", 6, "mine"), ("b", None, "b")]
        self.assertEqual(self.slices(text, "name tid track")[2:], expected)
        self.assertEqual(self.slices(self.cut(text, 40, 60), "name tid track"), expected)

    def test_added_packets_avoid_the_sequences_of_a_trace_that_uses_the_highest(self):
        text = "".join(f"10:{n} 13:1 59{{11{{11:{n}}}}}\n" for n in (1, 2, 2**32 - 1))
        text += "".join(f"8:41 10:{n} 11{{9:3}}\n" for n in (1, 2))
        text += "8:1 10:3 2{2{1:21 3:20}}\n"
        text += kernel((5, 11, "50{1:1 7:1}"), (45, 21, "51{1:1}"))
        self.assertIn(("binder async rcv", 21), self.slices(self.cut(text, 40, 60), "name tid"))

    def test_a_legacy_end_that_ends_its_steps_is_written_again(self):
        edges = [(10, "nav", "b"), (20, "step", "b"), (60, "nav", "e"), (100, "nav", "b")]
        text = LEGACY_THREAD + events(
            *((ts, f'23:"{name}" 22:"c" {legacy(phase, "6:1")}') for ts, name, phase in edges)
        )
        piece = self.cut(text, 50, 80)
        self.assertEqual(self.columns(piece, "ts", kinds=["slice_end"]), [(60,), (80,)])
        ends = [(name, ts + dur) for name, ts, dur in self.slices(piece, "name ts dur") if dur > 0]
        self.assertCountEqual(ends, [("nav", 60), ("step", 60)])

    def test_a_thread_that_is_named_only_after_the_window(self):
        text = kernel((10, 11, "409{1:0}")) + '8:90 10:3 2{1{1:10 3:"app"} 2{1:11 2:"ui" 3:10}}'
        self.assertEqual(self.columns(self.cut(text, 5, 20), "pid tid"), [(10, 11)])


class InProgress(CutTest):
    def test_open_slices_show_from_the_start_and_close_at_the_end(self):
        text = THREAD + events(
            (10, "9:1 10:1 12:100"),
            (20, "9:1 10:2 12:1"),
            (30, "9:2 12:2"),
            (60, "9:3 10:2 12:4"),
            (90, "9:2 12:8"),
        )
        output = self.cut(text, 50, 80)
        self.assertEqual(self.slices(output), [(49, 31, 0, "outer"), (60, 0, 1, "inner")])
        self.assertEqual(values(output, 1, 11, 12), [100, 7, 8])

    def test_begins_that_come_out_of_order_on_several_sequences(self):
        text = (
            '8:20 10:2 11{9:1 11:9 23:"inner"}\n8:50 10:2 11{9:1 11:9 23:"at the start"}\n8:70 10:2 11{9:2 11:9}\n8:12 10:3 11{9:2 11:9}\n'
            '8:11 10:3 11{9:1 11:9 23:"closed"}\n8:10 10:4 11{9:1 11:9 23:"outer"}\n8:99 10:5 11{9:2 11:9}'
        )
        self.assertEqual(
            self.slices(self.cut(text, 50, 80)),
            [(48, -1, 0, "outer"), (49, 31, 1, "inner"), (50, 20, 2, "at the start")],
        )

    def test_an_edge_that_comes_a_whole_trace_late(self):
        text = '8:1 10:2 11{9:1 11:9 23:"first"}\n8:3 10:2 11{9:2 11:9}\n'
        text += "".join(f"8:{n} 10:2 11{{9:{1 + n % 2} 11:9}}\n" for n in range(10, 9010))
        text += '8:2 10:3 11{9:1 11:9 23:"late"}\n8:9500 10:2 11{9:3}'
        self.assertEqual(
            self.slices(self.run_on(text, "--start=9400"), "ts name"),
            [(9399, "first"), (9500, None)],
        )

    def test_complete_events_keep_their_ends_and_their_order(self):
        text = LEGACY_THREAD + events(
            (1200, f'23:"outer" {legacy("X", "3:30")}'),
            (1300, f'23:"middle" {legacy("B")}'),
            (2700, f'23:"inner" {legacy("X", "3:9")}'),
            (30000, legacy("E")),
        )
        self.assertEqual(
            self.slices(self.cut(text, 10000, 20000)),
            [(9200, 22000, 0, "outer"), (9699, 10301, 1, "middle"), (9700, 2000, 2, "inner")],
        )

    def test_what_ends_a_slice_that_was_left_open(self):
        text = THREAD + events(
            (10, '9:1 23:"a"'), (11, '9:1 23:"b"'), (60, '9:2 23:"a"'), (900, "9:3")
        )
        self.assertEqual(
            self.slices(self.cut(text, 50, 80), "ts dur"), [(48, 12), (49, 11), (80, 0)]
        )

    def test_atrace_across_cpus(self):
        text = prints(
            0, (10, "B|5|outer"), (30, "E|5"), (35, "S|5|load|1"), (36, "C|5|level|3"), (99, "E|5")
        )
        text += prints(1, (20, "B|5|inner"), (31, "C|5|level|2"), (60, "hello"))
        self.assertCountEqual(
            self.columns(self.cut(text, 50, 80), "ts name"),
            [
                (47, "B|5|outer"),
                (48, "S|5|load|1"),
                (49, "C|5|level|3"),
                (60, "hello"),
                (80, "E|5"),
            ],
        )

    def test_slices_from_before_tracing_started_are_not_open(self):
        text = "8:15 10:1 69{2:1}\n" + prints(0, (10, "B|5|old"), (60, "x"))
        self.assertEqual(self.columns(self.cut(text, 50, 80), "name"), [("x",)])

    def test_the_last_value_of_each_counter_and_state(self):
        text = (
            THREAD
            + '10:2 60{1:8 2:"sum" 8{5:1 4:10}}\n10:2 60{1:9 2:"real" 8{5:1}}\n10:2 60{1:10 18{}}\n'
        )
        text += events(
            (10, "9:4 11:8 30:1"),
            (11, "9:4 11:9 44:0.25"),
            (12, '9:5 11:10 23:"old"'),
            (20, '9:3 23:"carrier" 31:8 12:2 45:9 46:0.5'),
            (21, '9:5 11:10 23:"state"'),
            (60, "9:4 11:8 30:4"),
            (61, "9:4 11:9 44:1.0"),
        )
        self.assertCountEqual(
            self.columns(self.cut(text, 50, 80), "ts name value"),
            [
                (48, "sum", 30),
                (48, "real", 0.75),
                (49, "state", None),
                (60, "sum", 70),
                (61, "real", 1.75),
            ],
        )

    def test_a_track_keeps_the_name_that_its_first_event_gave_it(self):
        text = "10:1 60{1:9}\n" + events((10, '9:3 11:9 23:"first"'), (60, '9:3 11:9 23:"second"'))
        self.assertEqual(self.slices(self.cut(text, 50, 80), "name track"), [("second", "first")])

    def test_a_legacy_thread_s_totals(self):
        text = "10:2 13:1 44{1:5 2:6 6:1 7:100 8:1000}\n"
        text += "".join(f"10:2 11{{1:1 2:{n} 8:{n} {legacy('I')}}}\n" for n in (1, 2, 4, 8))
        output = self.run_on(text, "--start=4000")
        self.assertEqual((values(output, 1, 11, 2), values(output, 1, 11, 8)), ([7, 8], [7, 8]))

    def test_a_payload_that_cannot_be_cut_exactly_is_named(self):
        text = "10:1 95{1:0 2{1:60 2{1:5}}}\n8:61 10:2 11{9:3}"
        self.cut(text, 50, 80, status=2, says="cannot be cut exactly: etw_events")


class Flows(CutTest):
    def two_threads(self, first, *rest):
        return events((10, f"9:1 11:1 {first}"), *((ts, f"9:3 11:2 {marks}") for ts, marks in rest))

    def test_a_chain_that_began_earlier_keeps_its_arrows(self):
        steps = [
            (ts, f"6{{8:7 13:{direction}}}")
            for ts, direction in ((20, 2), (55, 1), (60, 3), (61, 3), (62, 1))
        ]
        output = self.cut(self.two_threads("", *steps), 50, 80)
        self.assertEqual(
            (values(output, 1, 11, 6, 8), values(output, 1, 11, 6, 13)), ([7] * 3, [2, 3, 1])
        )

    def test_no_arrow_leaps_over_a_slice_that_is_left_out(self):
        text = self.two_threads(
            flow(47, 7), (20, "36:7"), (60, "36:7"), (61, flow(48, 7)), (62, "42:7")
        )
        output = self.cut(text, 50, 80)
        (fresh,) = values(output, 1, 11, 36)
        self.assertEqual(values(output, 1, 11, 47), [(7).to_bytes(8, "little")])
        self.assertEqual(values(output, 1, 11, 48), [fresh.to_bytes(8, "little", signed=fresh < 0)])
        self.assertEqual(len({7, fresh, *values(output, 1, 11, 42)}), 3)

    def test_flow_events_go_with_their_slices(self):
        text = LEGACY_THREAD + events(
            (10, legacy("B")),
            (11, legacy("s", "6:1")),
            (20, legacy("B")),
            (21, legacy("s", "6:2")),
            (22, legacy("s", "6:3")),
            (23, legacy("E")),
            (59, legacy("f", "6:1")),
            (60, legacy("B")),
            (61, legacy("t", "6:2")),
            (62, legacy("f", "6:3 12:1")),
            (63, legacy("E")),
            (90, legacy("f", "6:2 12:1")),
        )
        self.assertEqual(bytes(values(self.cut(text, 50, 80), 1, 11, 6, 2)), b"BsfBsEf")


class Owners(CutTest):
    KEYS = "name pid process tid thread"

    def assert_same_owners(self, text, start, end):
        whole = self.slices(text, "ts dur " + self.KEYS)
        expected = [
            row[2:] for row in whole if row[0] < end and (row[1] < 0 or row[0] + row[1] >= start)
        ]
        self.assertGreater(len(expected), 0)
        self.assertCountEqual(self.slices(self.cut(text, start, end), self.KEYS), expected)

    def test_names_that_are_given_before_or_after_the_window(self):
        text = '8:1 10:1 2{1{1:5 2:1 3:"zygote"} 2{1:6 3:5 2:"early"}}\n8:200 10:1 2{1{1:20 2:1 3:"late"} 2{1:21 3:20 2:"worker"}}\n'
        text += kernel(
            (2, 5, '236{1:5 3:"app"}'),
            (3, 30, '236{1:30 3:"alone"}'),
            (60, 6, '3{2:"I|5|a"}'),
            (61, 21, "58{2:1}"),
            (62, 30, "58{2:1}"),
            (63, 1, '235{1:40 2:"born" 3:0}'),
            (64, 40, '3{2:"I|40|b"}'),
            (100, 40, '236{1:40 3:"grown"}'),
        )
        self.assert_same_owners(text, 50, 80)

    def test_an_id_that_is_used_again(self):
        text = kernel(
            (1, 1, '235{1:5 2:"first" 3:0}'),
            (5, 5, '3{2:"B|5|never ends"}'),
            (6, 5, '3{2:"C|5|gone|1"}'),
            (10, 1, "240{2:5}"),
            (20, 1, '235{1:5 2:"second" 3:0}'),
            (60, 5, '3{2:"I|5|inside"}'),
            (90, 1, "240{2:5}"),
            (95, 1, '235{1:5 2:"third" 3:0}'),
        )
        self.assert_same_owners(text, 50, 80)
        self.assertNotIn(b"gone", self.cut(text, 50, 80))

    def test_a_thread_whose_id_was_taken_lends_the_new_one_no_state(self):
        text = kernel(
            (1, 0, '4{2:0 5:"old" 6:7}'),
            (2, 7, "4{2:7 4:2 6:0}"),
            (3, 1, '235{1:7 2:"new" 3:65536}'),
            (4, 0, '4{2:0 5:"new" 6:7}'),
            (5, 7, "4{2:7 4:1 6:0}"),
            (60, 0, "4{2:0 6:9}"),
        )
        self.assertNotIn(7, values(self.cut(text, 50, 80), 1, 1, 2, 4, 2))

    def test_a_birth_that_is_carried_leaves_its_thread_runnable_only_if_it_still_is(self):
        taken = [(1, 7, '3{2:"B|7|never ends"}'), (3, 1, '235{1:7 2:"new" 3:0}')]
        slept = [(4, 0, '4{2:0 5:"new" 6:7}'), (5, 7, "4{2:7 4:1 6:0}")]
        for later, sleepers in (slept, [7]), ([], []):
            piece = self.cut(kernel(*taken, *later, (60, 9, '3{2:"I|9|inside"}')), 50, 80)
            self.assertEqual(values(piece, 1, 1, 2, 235, 1), [7])
            self.assertEqual(values(piece, 1, 117, 3), sleepers)
            self.assertEqual(values(piece, 1, 117, 4), [4] * len(sleepers))

    def test_a_thread_in_a_namespace(self):
        text = '8:1 10:1 2{1{1:100 2:1 3:"app" 6:1} 2{1:101 3:100 2:"outer" 4:2}}\n8:5 10:2 79:100 60{1:1 4{1:1 2:2}}\n'
        self.assert_same_owners(text + events((60, "9:3 11:1")), 50, 80)

    def test_a_sequence_s_thread_outlasts_its_state(self):
        text = "10:2 13:1 44{1:5 2:6}\n8:10 10:2 11{9:3}\n10:2 13:1\n8:20 10:2 11{9:3}\n8:60 10:2 13:1 11{9:3}"
        self.assert_same_owners(text, 50, 80)

    def test_the_host_stays_the_host(self):
        text = "8:10 10:1 98:7 11{9:3}\n8:60 10:1 98:8 11{9:3}\n8:61 10:1 98:7 11{9:3}"
        self.assertEqual(values(self.cut(text, 50, 80), 1, 98)[0], 7)


class Cut(CutTest):
    def test_each_payload_is_cut_event_by_event(self):
        text, start, end = (ROOT / "corpus/payloads.trace").read_text(), 5002000000, 5004500000
        rows = self.rows(self.cut(text, start, end, status=2, says="etw_events"))
        self.assertCountEqual(
            [r for r in rows if start < r["ts"] < end],
            [r for r in self.rows(text) if start < r["ts"] < end],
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
        self.assertEqual((self.columns(output, "name"), len(packets(output))), ([("name 50",)], 3))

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
