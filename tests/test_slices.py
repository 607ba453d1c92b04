"""--slices, and the same events through the library's callback."""

import json
import subprocess

import notation
from harness import BUILD, EMULATOR, ROOT, Test, case, generated

APP = (ROOT / "corpus/app.trace").read_text()
HEADER = "ts dur depth name category machine pid process tid thread track".split()
THREAD = "10:2 13:1 60{1:1 4{1:10 2:11}}\n"


def many_long_names(count, size=60_000):
    """Slices with more names than the catalog keeps: the Nth lasts N + 1 ns, and comes twice."""
    names = [b"%04d" % n + b"x" * size for n in range(count)]
    trace = bytearray(notation.trace(THREAD))
    for index, name in enumerate(names + names):
        event = notation.delimited(11, b"\x48\x01\x58\x01" + notation.delimited(23, name))
        trace += notation.delimited(1, b"\x50\x02\x40" + notation.varint(10_000 * index) + event)
        trace += notation.trace(f"8:{10_000 * index + index % count + 1} 10:2 11{{9:2 11:1}}")
    return bytes(trace), [name.decode() for name in names]


def strictly(members):
    assert len(dict(members)) == len(members), members
    return dict(members)


class Slices(Test):
    def slices(self, trace, keys, *arguments, status=0):
        lines = self.run_on(trace, "--slices=jsonl", *arguments, status=status).splitlines()
        rows = [json.loads(line, object_pairs_hook=strictly) for line in lines]
        for row in rows:
            self.assertEqual(list(row), HEADER + ["args"])
        return [tuple(row[key] for key in keys.split()) for row in rows]

    def test_every_column(self):
        self.assertEqual(
            self.slices(APP, " ".join(HEADER)),
            [
                (1200, 100, 1, "draw", None, None, 10, "app", 11, "render", None),
                (1000, 500, 0, "frame", "gfx", None, 10, "app", 11, "render", None),
                (1600, 0, 0, "rain", None, None, None, None, None, None, "weather"),
                (2000, 600, 0, "frame", "gfx", None, 10, "app", 11, "render", None),
                (1100, -1, 0, "load", "io,net", None, 10, "app", None, None, "loads"),
            ],
        )
        self.assertIn((77,), self.slices(case("remote-machine"), "machine"))

    def test_tsv_says_the_same(self):
        for trace in (APP, generated("chrome", 100_000), generated("ftrace", 100_000), b""):
            self.assertEqual(
                [line.split("\t") for line in self.run_on(trace, "--slices").decode().splitlines()],
                [HEADER]
                + [
                    ["" if cell is None else str(cell) for cell in row]
                    for row in self.slices(trace, " ".join(HEADER))
                ],
            )

    def test_arguments_of_both_ends(self):
        self.assertEqual(
            sorted(self.slices(APP, "ts args"))[:2],
            [(1000, {"number": 1, "late": True}), (1100, {})],
        )

    def test_the_last_of_a_repeated_key_wins(self):
        keys = ["a", 'q"', "q\\", ""] + [f"key{n}" for n in range(100)]
        begin = " ".join(f"4{{10:<{key.encode().hex()}> 4:1}}" for key in keys + ["a"])
        end = '4{10:"key7" 4:2} 4{10:<7122> 6:"text"}'
        one = f'8:1 10:2 11{{9:1 11:1 23:"n" {begin}}}\n8:1 10:2 11{{9:2 11:1 {end}}}\n'
        expected = {**dict.fromkeys(keys, 1), "key7": 2, 'q"': "text"}
        self.assertEqual(self.slices(THREAD + one * 2, "args"), [(expected,)] * 2)

    def test_a_window_gives_what_overlaps_it_with_true_bounds(self):
        for window, expected in [
            (["--start=1300", "--end=1600"], [(1000, 500), (1100, -1)]),
            (["--start=1600", "--end=2000"], [(1100, -1), (1600, 0)]),
            (["--start=1.2us"], [(1100, -1), (2000, 600)]),
            (["--end=1001"], [(1000, 500)]),
            (["--around=frame", "--margin=0"], [(1100, -1), (2000, 600)]),
            (["--around=dr*", "--margin=301ns"], [(1000, 500), (1100, -1), (1200, 100), (1600, 0)]),
        ]:
            self.assertEqual(sorted(self.slices(APP, "ts dur", *window)), expected, window)
        self.assertEqual(self.run_on(APP, "--slices", "--start=9000", status=1, says="misses"), b"")

    def test_a_selection_keeps_depths(self):
        for options, expected in [
            (["--drop=name:frame"], [(1100, 0), (1200, 1), (1600, 0)]),
            (["--keep=source:ftrace/print"], [(1200, 1)]),
            (["--min-duration=501ns"], [(1100, 0), (2000, 0)]),
            (["--drop=process:app"], [(1600, 0)]),
        ]:
            self.assertEqual(sorted(self.slices(APP, "ts depth", *options)), expected, options)

    def test_names_stay_text(self):
        name = b'=a\t"b\x1b\xff'
        text = f"<{name.hex()}>"
        trace = f"10:2 13:1 60{{1:1 4{{1:10 2:11 5:{text}}}}}\n"
        trace += f"8:1 10:2 11{{9:3 11:1 22:{text} 23:{text}}}\n" * 2
        for line in self.run_on(trace, "--slices").decode().splitlines()[1:]:
            self.assertEqual(line.split("\t").count('\\=a\\t"b\\x1b\\xff'), 3)
        self.assertEqual(
            self.slices(trace, "name category thread"), [(name.decode(errors="replace"),) * 3] * 2
        )

    def test_packets_of_a_known_shape_read_as_the_first_did(self):
        interned = "".join(
            f'1{{1:{n} 2:"{c}"}} 2{{1:{n} 2:"{c * 2}"}} ' for n, c in enumerate("zabc")
        )
        events = {
            "3:1 10:2": ("a", "bb"),
            "3:0 10:1": ("z", "aa"),
            "10:3": (None, "cc"),
            "3:1 3:2": ("a,b", None),
            "3:2 3:1": ("b,a", None),
            "3:1 10:1 3:9 3:3": ("a,c", "aa"),
            "3:9 10:1": ("unknown(9)", "aa"),
            '22:"x" 23:"y"': ("x", "y"),
        }
        trace = THREAD + f"10:2 12{{{interned}}}\n"
        for time, fields in enumerate(list(events) * 40, 1000):
            trace += f"8:{time} 10:2 13:2 11{{9:3 11:1 {fields}}}\n"
        self.assertEqual(self.slices(trace, "category name"), list(events.values()) * 40)

    def test_more_names_than_are_kept(self):
        trace, names = many_long_names(600)
        self.assertTrue(self.slices(trace, "name") == [(name,) for name in names] * 2)

    def test_what_came_before_damage_is_printed(self):
        damaged = notation.trace(APP) + b"\7" + notation.trace(APP)
        self.assertEqual(self.slices(damaged, "ts dur", status=1), self.slices(APP, "ts dur"))
        self.assertEqual(self.run_on(b'{"events":[]}', "--slices", status=1), b"")


class Events(Test):
    DONE, WRITE_FAILED = 2, 7

    def events(self, *arguments, status=DONE):
        command = [*EMULATOR, BUILD / "tests/events", *map(str, arguments)]
        done = subprocess.run(command, input=notation.trace(APP), capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return sorted(done.stdout.decode().splitlines())

    def test_every_kind(self):
        self.assertEqual(
            self.events(),
            [
                "counter 1150 550 0 10 app - - memory memory - - 0 0 7",
                "counter 1700 -1 0 10 app - - memory memory - - 0 0 2.5",
                'slice 1000 500 0 10 app 11 render - frame gfx {"number":1,"late":true} 0 0 0',
                "slice 1100 -1 0 10 app - - loads load io,net {} 0 0 0",
                "slice 1200 100 0 10 app 11 render - draw - {} 1 0 0",
                "slice 1600 0 0 - - - - weather rain - {} 0 0 0",
                "slice 2000 600 0 10 app 11 render - frame gfx {} 0 0 0",
                "stint 1050 500 0 10 app 11 render - - - - 0 0 0",
                "stint 1550 250 0 20 storaged 21 disk - - - - 0 0 0",
                "stint 1800 50 0 - - 30 stray - - - - 0 0 0",
                "stint 1850 100 0 0 - 0 swapper - - - - 0 0 0",
                "stint 1950 -1 0 10 app 11 render - - - - 0 0 0",
            ],
        )

    def test_a_window(self):
        self.assertEqual(
            [line.split()[:3] for line in self.events(0, 1700, 1800)],
            [["counter", "1700", "-1"], ["slice", "1100", "-1"], ["stint", "1550", "250"]],
        )

    def test_the_callback_can_stop_the_job(self):
        self.assertEqual(len(self.events(3, status=self.WRITE_FAILED)), 3)
