"""Chrome's JSON format as input."""

import gzip
import io
import json
import resource
import zipfile
from datetime import datetime, timezone

import notation
from harness import BOOT, Test, native_only

BASE = 1_711_964_646_000_000_000
LANE = "Overlapping slices"


def event(ph, name=None, ts=None, dur=None, **more):
    members = {"ph": ph, "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 2, **more}
    return {key: value for key, value in members.items() if value is not None}


def X(name, ts, dur, **more):
    return event("X", name, ts, dur, **more)


def M(name, argument, value, **more):
    return event("M", name, args={argument: value}, **more)


def text(*events, **top):
    return json.dumps({"traceEvents": events, **top}).encode()


def unix(*date):
    return int(datetime(*date, tzinfo=timezone.utc).timestamp()) * 10**9


class Json(Test):
    def slices(self, trace, keys, *arguments, **options):
        lines = self.run_on(trace, "--slices=jsonl", *arguments, **options).splitlines()
        rows = sorted(map(json.loads, lines), key=lambda row: (row["ts"], row["name"] or ""))
        return [tuple(row[key] for key in keys.split()) for row in rows]

    def spans(self, *events, keys="name ts dur depth track", **options):
        """With times in microseconds."""
        return [
            tuple(
                value // 1000 if key in ("ts", "dur") and value > 0 else value
                for key, value in zip(keys.split(), row)
            )
            for row in self.slices(text(*events), keys, **options)
        ]

    def arguments(self, written, **options):
        trace = b'[{"ph":"i","ts":1,"args":%s}]' % written
        return self.slices(trace, "args", **options)[0][0]


class Times(Json):
    def test_decimals_are_exact(self):
        for written, ns in [
            (b"1712195495505582.988", 1712195495505582988),
            (b"1712195495505582.9875", 1712195495505582988),
            (b"1712195495505582.98749999", 1712195495505582987),
            (b"1.712195495505582988E+15", 1712195495505582988),
            (b'"12.5"', 12500),
            (b"2712195495505582.9875", 2712195495505582988),
            (b"0.0005", 1),
            (b"1e-30", 0),
            (b"0e400", 0),
            (b"9223372036854775.806", 2**63 - 2),
        ]:
            self.assertEqual(self.slices(b'[{"ph":"i","ts":%s}]' % written, "ts"), [(ns,)], written)

    def test_a_time_that_is_none_is_left_out(self):
        for written in b'9223372036854775.808 1e17 1e99999999999 "soon" "1x" NaN null []'.split():
            trace = b'[{"ph":"i","ts":%s},{"ph":"i","ts":1}]' % written
            says = "byte 1: 1 event of the JSON left out: 1 with no valid ts"
            self.assertEqual(self.slices(trace, "ts", status=2, says=says), [(1000,)])

    def test_each_producers_anchor(self):
        bazel = {"build_id": "b", "date": "Tue Aug 16 13:12:51 CEST 2022"}
        for top, zero in [
            ({"baseTimeNanoseconds": BASE}, BASE),
            ({"beginningOfTime": BASE // 1000 + 1}, BASE + 1000),
            ({"viztracer_metadata": {"baseTimeNanoseconds": BASE + 1}}, BASE + 1),
            ({"otherData": bazel}, unix(2022, 8, 16, 11, 12, 51)),
            ({"otherData": {**bazel, "profile_start_ts": BASE // 10**6}}, BASE),
            (
                {"metadata": {"startTime": "2024-02-29T05:13:20Z"}},
                unix(2024, 2, 29, 5, 13, 20) - 7000,
            ),
        ]:
            for trace in (
                text(X("a", 7, 1), **top),
                json.dumps({**top, "traceEvents": [X("a", 7, 1)]}).encode(),
            ):
                self.assertEqual(self.slices(trace, "ts"), [(7000,)])
                self.assertEqual(self.slices(trace, "ts", "--clock=realtime"), [(zero + 7000,)])

    def test_dates(self):
        for date, zero in [
            ("2023-01-04T05:13:20.25-03:30", unix(2023, 1, 4, 8, 43, 20) + 250_000_000),
            ("Sun Dec 31 23:59:59 GMT+05:30 2000", unix(2000, 12, 31, 18, 29, 59)),
            ("Sat Jan 01 00:00:00 PST 2022", unix(2022, 1, 1, 8)),
            ("Sat Jan 01 00:00:00 CST 2022", None),
            ("Sat Foo 01 00:00:00 UTC 2022", None),
            ("2023-01-04T05:13:20", None),
            ("2023-00-04T05:13:20Z", None),
            ("2023-01-04T25:13:20Z", None),
            ("2023-01-04T05:13:20Z and more", None),
            ("9999-01-04T05:13:20Z", None),
            ("1960-01-04T05:13:20Z", None),
            ("", None),
        ]:
            trace = text(X("a", 0, 1), otherData={"build_id": "b", "date": date})
            rows = self.slices(trace, "ts", "--clock=realtime", status=0 if zero else 1)
            self.assertTrue(rows == [(zero,)] or not zero, date)

    def test_devtools_starts_at_its_mark(self):
        marks = [event("I", "TracingStartedInBrowser", 50), event("I", "TracingStartedInPage", 60)]
        trace = text(
            event("R", "navigationStart", 20),
            *marks,
            metadata={"startTime": "2024-01-01T00:00:00Z"},
        )
        self.assertEqual(self.slices(trace, "ts", "--clock=realtime")[1], (unix(2024, 1, 1),))

    def test_unix_times_need_no_anchor_and_take_none(self):
        for top in ({}, {"baseTimeNanoseconds": BASE}):
            trace = text(X("a", BASE // 1000, 1), **top)
            self.assertEqual(self.slices(trace, "ts", "--clock=realtime"), [(BASE,)])

    def test_a_stray_time_does_not_decide_what_the_others_are(self):
        for ts, stray, top in (
            (BASE // 1000, 0, {}),
            (0, BASE // 1000, {"baseTimeNanoseconds": BASE}),
        ):
            trace = text(X("a", ts, 1), X("a", ts, 1), X("stray", stray, 1), **top)
            self.assertIn(("a", BASE), self.slices(trace, "name ts", "--clock=realtime"))

    def test_chrome_says_that_its_clock_is_monotonic(self):
        trace = text(X("a", 5, 1), metadata={"clock-domain": "LINUX_CLOCK_MONOTONIC"})
        self.assertEqual(self.slices(trace, "ts", "--clock=monotonic"), [(5000,)])
        self.run_on(text(X("a", 5, 1)), "--clock=monotonic", status=1)

    def test_zero_and_negative_times(self):
        trace = text(
            X("early", -75, 80), X("zero", 0, 2), X("late", 9, 1), baseTimeNanoseconds=BASE
        )
        all_three = [(-75000, 80000), (0, 2000), (9000, 1000)]
        says = "1 packet unplaced: a time is before zero.*--shift"
        self.assertEqual(self.slices(trace, "ts dur", status=2, says=says), all_three[1:])
        for option, moved in (("--shift=75us", 75000), ("--clock=realtime", BASE)):
            rows = [(ts + moved, dur) for ts, dur in all_three]
            self.assertEqual(self.slices(trace, "ts dur", option), rows)
            self.assertEqual(self.slices(self.run_on(trace, status=2), "ts dur", option), rows)
        self.run_on(trace, "--shift=-1", status=1, says="1 ns before zero")


class Slices(Json):
    def test_children_may_come_before_their_parents(self):
        self.assertEqual(
            self.spans(X("c", 1, 1), X("d", 2, 3), event("i", "e", 2), X("b", 1, 4), X("a", 1, 9)),
            [
                ("a", 1, 9, 0, None),
                ("b", 1, 4, 1, None),
                ("c", 1, 1, 2, None),
                ("d", 2, 3, 2, None),
                ("e", 2, 0, 3, None),
            ],
        )

    def test_overlapping_slices_keep_their_times(self):
        self.assertEqual(
            self.spans(X("a", 1, 4), X("b", 3, 6), X("c", 4, 3), X("d", 5, 1)),
            [
                ("a", 1, 4, 0, None),
                ("b", 3, 6, 0, LANE),
                ("c", 4, 3, 1, LANE),
                ("d", 5, 1, 0, None),
            ],
        )

    def test_many_at_once_use_few_tracks(self):
        events = [X("a", start, 30) for start in range(1, 2000)]
        self.assertEqual(self.spans(*events, keys="ts dur tid"), [(e["ts"], 30, 2) for e in events])
        self.assertLess(len(notation.values(self.run_on(text(*events)), 1, 60, 1)), 40)

    def test_no_slice_is_too_deep(self):
        events = [X("a", start, 9000 - 2 * start) for start in range(1, 1200)]
        self.assertEqual(self.spans(*events, keys="ts dur"), [(e["ts"], e["dur"]) for e in events])
        events = [event("B", "a", start) for start in range(1, 6000)]
        self.assertEqual(self.spans(*events, keys="ts dur"), [(e["ts"], -1) for e in events])

    def test_begins_and_ends(self):
        B, E = (lambda *a, ph=ph, **k: event(ph, *a, **k) for ph in "BE")
        for events, rows in [
            ([B("a", 1), B("b", 1), E(None, 3), E(None, 3)], [("a", 1, 2, 0), ("b", 1, 2, 1)]),
            ([B("b", 5), E(None, 9), B("a", 1), E(None, 5)], [("a", 1, 4, 0), ("b", 5, 4, 0)]),
            ([X("a", 1, 5), B("b", 2), E("b", 2)], [("a", 1, 5, 0), ("b", 2, 0, 1)]),
            ([X("b", 1, 2), B("a", 1), E("a", 5)], [("a", 1, 4, 0), ("b", 1, 2, 1)]),
            ([B("a", 1), X("b", 2, 9), E("a", 5)], [("a", 1, 4, 0), ("b", 2, 9, 0)]),
            ([B("a", 1), B("b", 2), E("a", 5)], [("a", 1, 4, 0), ("b", 2, 3, 1)]),
            ([B("a", 1), B("b", 2), E("a", 5), E("b", 7)], [("a", 1, 4, 0), ("b", 2, 5, 0)]),
            (
                [B("a", 1, cat="x"), B("a", 2, cat="y"), E("a", 3, cat="x")],
                [("a", 1, 2, 0), ("a", 2, 1, 1)],
            ),
            ([B(None, 1), X("b", 2, None)], [("[No name]", 1, -1, 0), ("b", 2, -1, 1)]),
        ]:
            self.assertEqual(self.spans(*events, keys="name ts dur depth"), rows)

    def test_an_end_adds_its_arguments(self):
        long = "x" * 70000
        events = event("B", "a", 1, args={"in": long}), event("E", ts=2, args={"out": long})
        self.assertEqual(self.spans(*events, keys="args"), [({"in": long, "out": long},)])

    def test_thread_times(self):
        pair = event("B", "b", 7, tts=200), event("E", ts=9, tts=201)
        output = self.run_on(text(X("a", 1, 5, tts=100, tdur=3), *pair, X("c", 10, 1, tts=-1)))
        self.assertEqual(notation.values(output, 1, 11, 17), [100, 103, 200, 201])

    def test_the_output_is_in_order_and_interned(self):
        trace = text(*(X("a long name", ts % 50 * 7, ts % 11, tid=ts % 3) for ts in range(300)))
        output = self.run_on(trace)
        times = notation.values(output, 1, 8)
        self.assertEqual(times, sorted(times))
        self.assertEqual(output.count(b"a long name"), 1)
        self.assertEqual(self.run_on(output), output)


class OtherPhases(Json):
    def test_instants(self):
        events = [
            event(ph, scope or "none", 1, s=scope)
            for ph, scope in zip("iIRi", ["g", "p", "t", None])
        ]
        self.assertEqual(
            self.spans(*events, keys="name dur pid tid"),
            [("g", 0, None, None), ("none", 0, 1, 2), ("p", 0, 1, None), ("t", 0, 1, 2)],
        )

    def test_async_slices_are_paired_by_category_and_id(self):
        for begin, step, end in ("bne", "STF", "SpF"):
            self.assertEqual(
                self.spans(
                    event(begin, "a", 1, id="0x1", cat="x"),
                    event(begin, "a", 2, id="0x1", cat="y"),
                    event(begin, "b", 3, id2={"local": "own"}),
                    event(step, "a", 4, id="0x1", cat="y"),
                    event(end, "a", 5, id2={"global": "0x1"}, cat="x", tid=3),
                    event(end, "b", 6, id2={"local": "own"}, pid=9),
                    event(end, "a", 8, id="0x1", cat="y"),
                    keys="name ts dur depth pid",
                ),
                [
                    ("a", 1, 4, 0, None),
                    ("a", 2, 6, 0, None),
                    ("b", 3, -1, 0, 1),
                    ("a", 4, 0, 1, None),
                ],
            )

    def test_a_flow_comes_while_its_slice_is_open(self):
        output = self.run_on(
            text(
                event("s", "flow", 5, id=-1),
                X("a", 1, 4),
                event("f", "flow", 8, id="ff", bp="e", tid=3),
                X("b", 7, 2, tid=3),
                X("crosses b", 8, 5, tid=3),
            )
        )
        self.assertEqual(
            notation.values(output, 1, 8), [1000, 5000, 5000, 7000, 8000, 8000, 9000, 13000]
        )
        self.assertEqual(notation.values(output, 1, 11, 11), [2, 2, 2, 3, 4, 4, 3, 4])
        self.assertEqual(notation.values(output, 1, 11, 6, 6), [-1, 255])
        self.assertEqual([row["kind"] for row in self.rows(output)].index("slice_end"), 2)

    def test_a_flow_may_end_at_a_begin_of_its_own_time(self):
        output = self.run_on(text(event("f", ts=1, id2={"local": 1}), event("B", "a", 1)))
        self.assertEqual([row["kind"] for row in self.rows(output)], ["instant", "slice_begin"])

    def test_bound_flows(self):
        output = self.run_on(
            text(
                X("a", 1, 1, bind_id="0x10", flow_out=True),
                event("b", "b", 3, id=1, bind_id=16, flow_in=True, flow_out=True),
                X("c", 5, 1, bind_id=16, flow_in=True),
                X("d", 7, 1, bind_id=16),
            )
        )
        self.assertEqual(notation.values(output, 1, 11, 6, 8), [16] * 3)
        self.assertEqual(notation.values(output, 1, 11, 6, 13), [2, 3, 1])

    def test_counters(self):
        trace = text(
            {"args": {"used": 2**60 + 1, "free": "+.5"}, **event("C", "heap", 1)},
            event("C", "heap", 2, id="0x1", args={"used": -1e-3}),
        )
        self.assertEqual(
            self.columns(trace, "ts pid name value"),
            [
                (1000, 1, "heap used", 2**60 + 1),
                (1000, 1, "heap free", 0.5),
                (2000, 1, "heap id: 0x1 used", -0.001),
            ],
        )

    def test_thread_states(self):
        rows = self.spans(event("T", "Running", 1, 5), X("a", 2, 9), keys="name dur tid track")
        self.assertEqual(rows, [("Running", 5, 2, "Thread state"), ("a", 9, 2, None)])

    def test_v8_profiles(self):
        chunk = {"cpuProfile": {"samples": [1, 1]}, "timeDeltas": [10, 5]}
        trace = text(
            event("P", "ProfileChunk", 130, id="0x1", tid=3, args={"data": chunk}),
            event("P", "Profile", 101, id="0x1", args={"data": {"startTime": 100}}),
            event("P", "ProfileChunk", 150, id="0x1", tid=3, args={"data": chunk}),
            event("P", "an old sample", 160),
            baseTimeNanoseconds=BASE,
        )
        for options, moved in (([], 0), (["--clock=realtime"], BASE), (["--shift=1s"], 10**9)):
            self.assertEqual(
                self.columns(self.run_on(trace, *options), "ts tid", kinds=["sample"]),
                [(us * 1000 + moved, 3) for us in (110, 115, 125, 130)],
            )

    def test_what_perfetto_does_not_show_is_kept(self):
        output = self.run_on(
            text(
                event("O", "snapshot", 5, id2={"local": 3}, args={"a": "picture"}),
                M("num_cpus", "number", 8),
                rank="seven",
            )
        )
        self.assertEqual(notation.values(output, 1, 11, 6, 2), [ord("M"), ord("O")])
        self.assertEqual(notation.values(output, 1, 8), [5000, 5000])
        self.assertTrue(b"picture" in output and b"seven" in output)

    def test_the_rest_is_named_and_counted(self):
        trace = text(
            X("kept", 1, 1),
            *(event(ph, ts=1) for ph in "ZZ\nEbs"),
            X("a", 1, -1),
            X("a", 9e15, 9e15),
            event("C", ts=1, args={"a": "text", "b": None}),
            event("C", ts=1),
            {"ts": 1},
            {},
            None,
            systemTraceEvents='# tracer: nop\n\none "line"\ntwo',
            samples=[{"stack": {}}, {}],
            powerTraceAsString="",
        )
        says = (
            "17 events of the JSON left out: 2 in systemTraceEvents, 2 in samples, 2 with no ph, "
            r"3 with an unknown ph: Z\?, 2 with an invalid dur, 2 async or flow, with no id, "
            "3 of a counter, with no number, 1 E with no B;"
        )
        self.assertEqual(self.slices(trace, "name", status=2, says=says), [("kept",)])
        check = json.loads(self.run_on(trace, "--check=json", status=2))
        self.assertIn("left_out", [finding["kind"] for finding in check["findings"]])


class Owners(Json):
    KEYS = "pid process tid thread"

    def test_the_latest_name_holds(self):
        self.assertEqual(
            self.spans(
                X("a", 1, 1),
                M("thread_name", "name", "new", ts=9),
                M("thread_name", "name", "old", ts=3),
                M("thread_name", "name", "", ts=10),
                M("process_name", "name", "app", tid=None),
                keys=self.KEYS,
            ),
            [(1, "app", 2, "new")],
        )

    def test_ids_that_are_odd(self):
        for ids, owner in [
            ({"tid": 0}, (1, None, 1, "main")),
            ({"pid": 1.0, "tid": None}, (1, None, 1, "main")),
            ({"tid": -549452224}, (1, None, -549452224, "main")),
            ({"tid": 2**47}, (1, None, 2**47, "main")),
            ({"tid": 2**64}, (1, None, 10**9 + 1, str(2**64))),
            ({"pid": None, "tid": None}, (0, None, 0, None)),
            ({"pid": -1}, (0, None, 2, None)),
            ({"pid": 2**32}, (10**9 + 1, str(2**32), 2, None)),
            ({"pid": "7", "tid": "8"}, (7, "7", 8, "8")),
            ({"pid": "Spans", "tid": "stream 7"}, (10**9 + 1, "Spans", 10**9 + 2, "stream 7")),
        ]:
            others = M("thread_name", "name", "main", tid=1), M(
                "thread_name", "name", "x", tid=10**9
            )
            self.assertEqual(self.spans(X("a", 1, 1, **ids), *others, keys=self.KEYS), [owner], ids)

    def test_sort_indexes_and_labels(self):
        output = self.run_on(
            text(
                M("process_sort_index", "sort_index", 2**40),
                M("thread_sort_index", "sort_index", "3"),
                M("thread_sort_index", "sort_index", "high"),
                M("process_labels", "labels", "GPU 0"),
                M("process_labels", "labels", ""),
            )
        )
        self.assertEqual(notation.values(output, 1, 60, 12), [2**31 - 1, 3])
        self.assertEqual(notation.values(output, 1, 60, 19), [1])
        self.assertIn(b"GPU 0", output)


class Syntax(Json):
    ONE = json.dumps(X("a", 1, 2)).encode()

    def test_arguments(self):
        values = {"i": -(2**63), "u": 2**64 - 1, "r": 0.1, "s": "é\n😀", "t": True, "n": None}
        values |= {"list": [[], {}, [1, None, "2"]], "long key " * 20: {"": False}}
        self.assertEqual(self.arguments(json.dumps(values).encode()), values)
        self.assertEqual(self.arguments(b'"__stripped__"'), {"args": "__stripped__"})
        self.assertEqual(self.arguments(b"null"), {})

    def test_doubles_are_rounded_rightly_whatever_their_length(self):
        halfway = b"9007199254740993." + b"0" * 800
        found = self.arguments(b'{"down":%s,"up":%s1}' % (halfway, halfway))
        self.assertEqual(found, {"down": 2**53, "up": 2**53 + 2})

    def test_what_real_producers_write(self):
        self.assertEqual(
            self.arguments(
                b'{"a":NaN,"b":-Infinity,"c":inf,"d": ,"e":[1,,2,] "f" :"C:\\Users\\u12\t\xff\\ud800",}'
            ),
            {
                "a": None,
                "b": None,
                "c": None,
                "d": None,
                "e": [1, 2],
                "f": "C:\\Users\\u12\t\ufffd\ufffd",
            },
        )

    def test_files_as_they_are_saved(self):
        for data in [
            b"[%s" % self.ONE,
            b"[%s,\r\n" % self.ONE,
            b"[%s,{}]\n\0\0\0" % self.ONE,
            b"\xef\xbb\xbf\r\n [ %s ]" % self.ONE,
            b'\n{"a":1 "b":"x","c":{?},"d":,"traceEvents" : [%s,],}' % self.ONE,
            b"\n[" + b" " * 600 + self.ONE,
            gzip.compress(b"\n[" + self.ONE[:9]) + gzip.compress(self.ONE[9:]),
        ]:
            self.assertEqual(self.slices(data, "name ts dur"), [("a", 1000, 2000)], data)
        for data in (b"[", b"[]", b'{"traceEvents":[]}'):
            self.assertEqual(self.slices(data, "ts"), [])

    def test_a_file_cut_anywhere_gives_its_whole_events(self):
        whole = b'{"a":[1],"traceEvents":[%s,true,%s],"beginningOfTime":1700000000000000}'
        whole %= (self.ONE, self.ONE)
        for size in range(1, len(whole), 3):
            rows = self.slices(whole[:size], "name", status=2, says="the JSON is cut short")
            self.assertEqual(len(rows), whole[:size].count(self.ONE))
        self.run_on(whole[:-3], "--clock=realtime", status=1)
        says = "the compressed file is cut short"
        self.assertEqual(
            len(self.slices(gzip.compress(b"[" + self.ONE)[:-4], "ts", status=2, says=says)), 1
        )

    def test_damage(self):
        for bad in (
            b'{"ph":"X","name":"cu',
            b'{"args":{"a":[}}',
            b'{"a":[}',
            b'{"a" 1}',
            b"}",
            b"-true",
            b"]x",
        ):
            data = b"[%s,%s,%s]" % (self.ONE, bad, self.ONE)
            self.assertEqual(len(self.slices(data, "ts", status=1, says="damaged.*JSON")), 1, bad)
            self.assertEqual(
                len(self.slices(data, "ts", "--salvage", status=2, says="skipped")), 2, bad
            )

    def test_damaged_compression(self):
        first = b"[%s,%s" % (self.ONE + b" " * 600, self.ONE[:20])
        data = gzip.compress(first) + b"junk" + gzip.compress(self.ONE[30:] + self.ONE + b'{"a')
        self.assertEqual(len(self.slices(data, "ts", status=1, says="stray bytes")), 1)
        self.assertEqual(len(self.slices(data, "ts", "--salvage", status=2)), 2)

    def test_other_json_is_no_trace(self):
        for data in (
            b'{"name":"package","samples":[{}]}',
            b'[{"file":"a.c"}]',
            b'{"traceEvents":7}',
        ):
            self.assertEqual(self.run_on(data, status=1, says="not a trace but other JSON"), b"")


class Limits(Json):
    ONE = Syntax.ONE

    def test_nesting(self):
        self.arguments(b'{"a":%s}' % (b"[" * 98 + b"]" * 98))
        for start in (b'{"args":{"a":', b'{"a":', b"", b'],"a":'):
            data = b'{"traceEvents":[' + start + b"[" * 10**6
            self.run_on(data, status=1, says="byte 1[12]\\d: past the limit of 100 levels")
            self.assertEqual(
                len(self.slices(data[:999] + self.ONE, "ts", "--salvage", status=2)), 1
            )

    @native_only
    def test_an_events_size(self):
        huge = b'"' + b"x" * (33 << 20) + b'"'
        data = b'[%s,{"name":%s},%s]' % (self.ONE, huge, self.ONE)
        self.run_on(data, status=1, says="past the limit of 33554432 bytes for one JSON event")
        self.assertEqual(len(self.slices(data, "ts", "--salvage", status=2)), 2)
        self.run_on(
            b'{"a":%s,"traceEvents":[]}' % huge, status=2, says="1 top-level, past the size"
        )

    def test_names_past_what_is_interned(self):
        events = [X(f"{n:0200}", n, 1, cat=str(n), args={str(n): n}) for n in range(1, 62000)]
        output = self.run_on(text(*events, events[0]))
        self.assertEqual(output.count(events[0]["name"].encode()), 1)
        self.assertIn(notation.message(f'23:"{events[-1]["name"]}"'), output)
        rows = self.slices(output, "name category args")
        self.assertEqual(rows[1:], [(e["name"], e["cat"], e["args"]) for e in events])

    @native_only
    def test_memory_does_not_grow_with_events(self):
        """Not even with those of one time, or with long ones."""
        short = json.dumps(event("i", "a", 1, args={"a": "x" * 200})).encode()
        long = json.dumps(X("a", 2, 1, args={"a": "x" * 60_000})).encode()
        path = self.write("in.json", b"[" + (short * 500 + long) * 500)
        small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (128 << 20,) * 2)}
        self.run_on(b"", path, "-o/dev/null", **small)


class Modes(Json):
    @staticmethod
    def rank(zero, **more):
        steps = [X("step", 1000 * n, 900, **more) for n in range(5000)]
        return text(*steps, X("all", 0, 5_000_000, **more), beginningOfTime=zero // 1000)

    def test_a_window_and_a_selection(self):
        for data in (self.rank(BASE), gzip.compress(self.rank(BASE))):
            piece = self.run_on(data, "--start=1s", "--end=+2ms", "--keep=name:step")
            self.assertEqual(
                self.slices(piece, "ts dur"), [(10**9, 900000), (10**9 + 10**6, 900000)]
            )

    def test_a_notice_comes_once_however_often_the_input_is_read(self):
        path = self.write("a.json", text(X("a", BASE // 1000, 1), event("Z", ts=1)))
        for arguments in (["--start=0s"], [self.write("b.json", self.rank(BASE)), "--align=start"]):
            self.run_on(b"", path, *arguments, status=2)
            self.assertEqual(self.said.count("1 event of the JSON left out"), 1)

    def test_ranks_are_merged_by_their_anchors(self):
        zeros = [BASE + 428_243_000, BASE, BASE + 1000]
        paths = [
            self.write(f"{n}.json", self.rank(zero, cat=str(n))) for n, zero in enumerate(zeros)
        ]
        self.assertEqual(
            sorted(self.slices(b"", "category machine ts dur", "--keep=name:all", *paths)),
            [(str(n), n or None, zero, 5 * 10**9) for n, zero in enumerate(zeros)],
        )
        self.assertEqual(len(self.slices(b"", "ts", "--keep=name:step", *paths)), 15000)

    def test_lining_up_moves_time_zero_too(self):
        a = self.write("a.json", text(X("all", 0, 50), X("barrier", 5, 5)))
        b = self.write("b.json", text(X("all", 0, 60), X("barrier", 5, 25)))
        self.run_on(b"", a, b, status=1, says="nothing ties it")
        rows = self.slices(b"", "ts dur", "--align=slice:barrier", "--keep=name:all", a, b)
        self.assertEqual(rows, [(0, 60000), (20000, 50000)])

    def test_beside_a_perfetto_trace(self):
        system = self.write("system.pftrace", BOOT + '8:5000000500 10:1 11{9:3 23:"system"}')
        trace = self.write("a.json", text(X("json", 1, 1), baseTimeNanoseconds=1790 * 10**15))
        rows = self.slices(b"", "name ts", "--clock=boottime", system, trace)
        self.assertEqual(rows, [("system", 5000000500), ("json", 5000001000)])

    @native_only
    def test_in_an_archive(self):
        manifest = {
            "version": 1,
            "files": [
                {
                    "path": "b.json",
                    "clocks": {"clock": "MONOTONIC", "sync_to": {"file": "a.json"}, "offset_ns": 7},
                }
            ],
        }
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr("manifest", json.dumps({"perfetto_manifest": manifest}))
            members.writestr("config.json", '{"a": 1}')
            members.writestr("broken.json", '{"a": 1, ')
            members.writestr("a.json", gzip.compress(text(X("a", 1, 1))))
            members.writestr("b.json", text(X("b", 2, 1)))
        self.assertEqual(self.slices(archive.getvalue(), "name ts"), [("a", 1000), ("b", 2007)])
        self.assertEqual(self.said.count("skipped"), 2)
