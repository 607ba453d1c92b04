"""Long stretches of like packets and records, which take the fast paths, against their right bytes."""

import functools
import itertools
import json
import os
import random

import notation
from harness import Test, times

SNAPSHOT = "6{1{1:6 2:1000} 1{1:3 2:400} 2:6} 10:1"
END = "10:1 36:<" + "00" * 200 + ">"  # Runs stop short of the end of the input.

packet_of = functools.cache(notation.trace)


class Stretches(Test):
    def check(self, pairs, *options, **expectations):
        """Each pair is a line of the input, and what becomes of it."""
        given, wanted = (b"".join(map(packet_of, lines)) for lines in zip(*pairs))
        for variables in ({}, {"NORMCLOCK_PORTABLE": "1"}):
            output = self.run_on(given, *options, env={**os.environ, **variables}, **expectations)
            self.assertEqual(output, wanted)


def same(line):
    return line, line


class Packets(Stretches):
    def events(self, form, count=400):
        """Events of many sizes, with fields all along them."""
        chance = random.Random(1)
        for time in range(500, 500 + count * 97, 97):
            notes = " ".join(
                f'4{{1:{i} 6:"{"x" * chance.choice((1, 2, 30))}"}}'
                for i in range(chance.choice((0, 1, 2, 6, 50)))
            )
            yield form.format(time=time, later=time + 600, event=f"11{{9:3 {notes}}}")

    def check_forms(self, given, wanted, start=(), **expectations):
        pairs = zip(self.events(given), self.events(wanted))
        self.check([same(SNAPSHOT), *start, *pairs, same(END)], **expectations)

    def test_the_label_goes_from_wherever_it_is(self):
        for form in (
            "8:{time} 58:3 {event} 10:2",
            "58:3 8:{time} {event} 10:2",
            "10:2 58:3 {event} 8:{time}",
            "{event} 8:{time} 10:2 58:3 79:5",
            "8:{time} 58:3 {event}",
        ):
            with self.subTest(form=form):
                self.check_forms(form, form.replace("58:3", "").replace("{time}", "{later}"))

    def test_packets_with_no_time_stay(self):
        self.check_forms("{event} 10:2", "{event} 10:2")

    def test_another_machine_s_packets_move_to_the_host_s_time(self):
        rounds = (f"1{{2{{1{{1:6 2:{at}}}}} 3{{1{{1:6 2:{at + 600}}}}}}}" for at in (100, 100))
        start = [SNAPSHOT, f"107{{{' '.join(rounds)}}} 10:1 98:77"]
        lines = [*start, *self.events("8:{time} {event} 10:2 98:77"), END]
        trace, wanted = b"".join(map(packet_of, lines)), list(map(int, self.events("{later}")))
        self.assertEqual(times(self.run_on(trace)), wanted)
        rows = [(row["ts"], row["machine"]) for row in self.rows(trace) if row["kind"] == "instant"]
        self.assertEqual(rows, [(time, 77) for time in wanted])

    def test_lost_packets_gain_a_label_and_are_counted(self):
        form = "8:{time} 13:2 {event} 10:2"
        self.check_forms(form, form + " 58:0", says="400 packets")
        self.check_forms("58:3 " + form, "58:3 " + form, says="400 packets")

    def test_the_other_modes_count_lost_packets_and_show_the_rest(self):
        lost = ["8:5 13:2 11{9:3 23:<61>} 10:2"] * 300 + ["8:5 13:2 52{} 10:3"] * 50
        kept = [f"8:{time} 11{{9:3 11:1 23:<62>}} 10:4" for time in (2000, 2001)]
        lines = [SNAPSHOT, "60{1:1} 10:4", *lost, kept[0], *lost, kept[1], END]
        trace = b"".join(map(packet_of, lines))
        check = json.loads(self.run_on(trace, "--check=json"))
        self.assertEqual((check["lost"], check["payloads"]["track_event"]), (700, 602))
        sources = json.loads(self.run_on(trace, "--summary=json"))["sources"]
        self.assertEqual(sum(source["bytes"] for source in sources), len(trace))
        self.assertEqual(
            [row["ts"] for row in self.rows(trace) if row["name"] == "b"], [2000, 2001]
        )
        piece = self.run_on(trace, "--start=2000", "--end=2001")
        self.assertEqual(notation.values(piece, 1, 11, 23), [b"b"])

    def test_a_lost_packet_s_length_grows_and_keeps_its_padding(self):
        for width, size in itertools.product(("", "~4"), range(112, 124)):
            with self.subTest(width=width, size=size):
                body = f"8:5 13:2 10:2 11{{23:<{'61' * size}>}}"
                packets = [notation.trace(f"1{width}{{{text}}}") for text in (body, body + " 58:0")]
                pair = ["raw " + notation.values(packet, 1)[0].hex() for packet in packets]
                self.check([same(SNAPSHOT), *[pair] * 9, same(END)], says="9 packets")

    def test_a_legacy_time_deep_in_a_large_packet_is_found(self):
        form = '8:{} 10:2 11{{9:3 23:"' + "x" * 90 + '" {} 22:"' + "y" * 90 + '"}}'
        legacy = form.format(5, "16:7"), form.format(7600, "")
        self.check([same(SNAPSHOT), *[same(form.format(5, "17:7"))] * 20, legacy, same(END)])

    def test_thousands_of_sequences_and_labels_take_turns(self):
        starts = [
            same(f"6{{1{{1:6 2:{i * 1000}}} 1{{1:64 2:0 3:1}} 1{{1:{200 + i} 2:0}} 2:6}} 10:{i}")
            for i in range(2, 4500)
        ]
        events = [
            (f"8:{value} 58:{label} 10:{i}", f"8:{i * 1000 + time} 10:{i}")
            for turn in (1, 2)
            for value, own, time in ((5, True, 5 * turn), (7, False, 7))
            for i in range(2, 4500)
            for label in [64 if own else 200 + i]
        ]
        self.check([same(SNAPSHOT), *starts, *events, same(END)])

    def test_more_shapes_than_there_is_room_for(self):
        lines = []
        for field in range(300, 4800):
            lines += [same(f"8:{field} 10:2 {field}:1")] * 140
        self.check([same(SNAPSHOT), *lines, same(END)])


class Records(Stretches):
    def bundle(self, times, pad="", clock=""):
        chance = random.Random(2)
        events = []
        for time in times:
            text = "x" * chance.choice((0, 3, 20, *range(100, 120)))
            rest = chance.choice([f'3{pad}{{2:"{text}"}}', f"20{pad}{{2:5}}"] * 9 + ["", "5:1 3{}"])
            events.append(f"2{pad}{{1:{time} 2:{chance.choice((0, 300, 70000, -1))} {rest}}}")
        deltas = " ".join(str(b - a) for a, b in zip([0, *times], times))
        return f"1{pad}{{1:0 {clock} {' '.join(events)} 4{pad}{{1:[{deltas}]}}}} 10:2"

    def snapshot(self, boot, raw=0):
        return f"6{{1{{1:6 2:{boot}}} 1{{1:5 2:{raw}}} 2:6}} 10:1"

    def test_shifted_ftrace_whose_times_change_width(self):
        for bits, pad, shift in itertools.product(
            (14, 42, 49, 56), ("", "~4"), (1, 900, -900, 2**48, 2**56)
        ):
            with self.subTest(bits=bits, pad=pad, shift=shift):
                times = range(2**bits - 1500, 2**bits + 1500, 19)
                moved = [time + shift for time in times]
                self.check([(self.bundle(times, pad), self.bundle(moved, pad))], f"--shift={shift}")

    def test_a_time_of_zero_stays_among_its_neighbours(self):
        times = [5, 6, 0, 7, 8] * 9
        moved = [time and time + 100 for time in times]
        self.check([(self.bundle(times), self.bundle(moved))], "--shift=100")

    def test_converted_ftrace_follows_each_snapshot(self):
        offsets = {0: 2**30, 1000: 2**30 + 77, 2000: 2**40}
        times = [*range(200, 3000, 10), 999, 1000, 500, 2500]
        moved = [time + offsets[time // 1000 * 1000] for time in times]
        snapshots = [same(self.snapshot(raw + offset, raw)) for raw, offset in offsets.items()]
        self.check([*snapshots, (self.bundle(times, clock="5:4"), self.bundle(moved))])

    def test_shifted_power_rails_round_alike(self):
        def rails(moved):
            samples = (f"2~4{{1:{i} 2:{16300 + i + moved} 3:{7**(i % 22)}}}" for i in range(150))
            return f"40~4{{{' '.join(samples)}}} 3:1000 10:2"

        for shift, moved in (499_999, 0), (500_000, 1), (-500_000, 0), (-500_001, -1):
            with self.subTest(shift=shift):
                self.check([(rails(0), rails(moved))] * 3, f"--shift={shift}")

    def test_a_list_of_deltas_in_two_parts_is_summed_as_one(self):
        def bundle(first, last):
            return f"1{{1:0 4{{1:[{first} {'300 ' * 20}] 2:[1] 1:[{last} 9]}}}} 10:2"

        self.check([(bundle(5, -6005), bundle(105, -6105).replace(" 9]", " 109]"))], "--shift=100")

    def test_an_odd_field_among_events_is_not_taken_for_one(self):
        def bundle(time):
            events = f"2{{1:{time} 2:7 3{{2:5}}}} " * 9
            return (
                f"1{{1:0 {events} 2:9 1:300 2:7 3{{2:5}} {events} 2{{1:{time} 2:7 1:{time}}}}} 10:2"
            )

        self.check([(bundle(300), bundle(400))], "--shift=100")


class Damage(Test):
    def findings(self, event):
        sound = '2{1:300 2:7 20~4{1:"name" 2:-1 3:x01020304}} 2{1:301 2:7 3{2:5 3:-1}} ' * 5
        bundle = f"1{{1:0 {sound} 2:<{event}> {sound}}} 10:2"
        return self.run_on(bundle, "--check=json")

    def test_check_finds_it_in_any_part_of_an_event_among_sound_ones(self):
        start = "08ac02 1007"
        for event in (
            "08" + "ff" * 10 + "01 1007 1a00",
            "08ac02 10" + "ff" * 10 + "01 1a00",
            f"{start} 0200",
            f"{start} 1a03 1005",
            f"{start} 1a01 1005",
            f"{start} 1a" + "ff" * 10,
            f"{start} 1b00",
            f"{start} 1a02 0005",
            f"{start} 1a02 0200",
            f"{start} 1a02 1085",
            f"{start} 1a03 120200",
            f"{start} 1a0c 10" + "ff" * 10 + "01",
        ):
            with self.subTest(event=event):
                self.assertIn(
                    b"an ftrace event is malformed", self.findings(event.replace(" ", ""))
                )
        self.assertNotIn(b"malformed", self.findings("08ac0210071a021005"))
