"""The page of --report in a browser, at a desktop's width with a mouse and at a phone's by touch."""

import json
import os
import re
import shutil
import subprocess
import time
import unittest
from collections import Counter

from harness import BOOT, COMMAND, ROOT, Test, case, generated
from test_report import overlaps, stints, switches

NASTY = "</script><script>document.title='run'</script><img/src=x/onerror=alert(1)>"
LONG = "com.example.a.very.long.package.name.that.no.label.has.room.for:sandboxed_process"
START, MS = 1790000000000000000, 10**6
UNITS = {"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1, "B": 1, "kB": 1e3, "MB": 1e6}
SHIFT, LEFT, RIGHT, DOWN, ENTER, ESCAPE = "\ue008", "\ue012", "\ue014", "\ue015", "\ue007", "\ue00c"
browser = None


def setUpModule():
    global browser
    try:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service
    except ImportError:
        webdriver = None
    if not (webdriver and shutil.which("chromium") and shutil.which("chromedriver")):
        assert not os.environ.get("NORMCLOCK_REQUIRE_ALL"), "no browser"
        raise unittest.SkipTest("needs chromium, chromium-driver and python3-selenium")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync disable-smooth-scrolling"
    for flag in [*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    unittest.addModuleCleanup(browser.quit)


def app():
    """One second of 30 processes, in which a frame of the first is slow."""
    text = "10:2 13:1\n"
    for n in range(30):
        name = NASTY if n == 1 else f"{LONG}{n}"
        text += f'10:2 60{{1:{100 + n} 3{{1:{100 + n} 6:"{name}"}}}}\n'
        text += f'10:2 60{{1:{n + 1} 4{{1:{100 + n} 2:{200 + n} 5:"worker{n}"}}}}\n'
    slices = [(1, "frame", ms, 8) for ms in range(0, 400, 10)] + [(1, "frame", 990, 10)]
    slices += [(1, "frame", 400, 200), (1, "layout", 410, 150), (1, "task", 650, 0.5)]
    slices += [(2, NASTY, 700, 90)] + [(n, "task", 20 * n, n / 2) for n in range(3, 31)]
    for track, name, start, length in slices:
        text += f'8:{START + start * MS} 10:2 11{{9:1 11:{track} 23:"{name}"}}\n'
        text += f"8:{START + int((start + length) * MS)} 10:2 11{{9:2 11:{track}}}\n"
    return text + "".join(f'8:{START + n * MS} 10:3 900{{1:"{"x" * 90}"}}\n' for n in range(1000))


def quantities(text):
    pairs = re.findall(r"([\d.,]+) (s|ms|µs|ns|B|kB|MB)\b", text)
    return [float(number.replace(",", "")) * UNITS[unit] for number, unit in pairs]


def find(selector):
    return browser.find_elements("css selector", selector)


def texts(selector):
    script = "return [...document.querySelectorAll(arguments[0])].filter(n => n.checkVisibility())"
    return browser.execute_script(script + ".map(n => n.value || n.textContent)", selector)


def box(selector):
    script = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
    return browser.execute_script(script, selector)


class Page:
    """What holds at either width. A subclass has `size`, and `stroke` to press, move and release."""

    def setUp(self):
        super().setUp()
        width, height = self.size
        metrics = {
            "width": width,
            "height": height,
            "deviceScaleFactor": 1,
            "mobile": self.is_phone,
        }
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": self.is_phone})

    def tearDown(self):
        self.assertEqual(browser.get_log("browser"), [])

    def open(self, trace, *arguments, name="trace.pftrace", status=0):
        self.trace = self.write(name, trace)
        self.run_on(b"", "--report", "-oreport.html", *arguments, "--", name, status=status)
        browser.get((self.folder / "report.html").as_uri())

    def bring(self, selector):
        browser.execute_script(
            "document.querySelector(arguments[0]).scrollIntoView({block: 'center'})", selector
        )
        return box(selector)

    def press(self, selector):
        where = self.bring(selector)
        self.stroke([(where["x"] + min(where["width"] / 2, 10), where["y"] + where["height"] / 2)])

    def drag(self, selector, *shares, down=8):
        where = self.bring(selector)
        self.stroke([(where["x"] + share * where["width"], where["y"] + down) for share in shares])

    def read(self, selector, share, down=8):
        self.drag(selector, share, down=down)
        return texts("#tooltip div")

    def type(self, selector, text):
        find(selector)[0].send_keys("\ue009a\ue000\ue003" + text + ENTER)

    def window(self):
        """The bounds in the command, which must be those that the page shows."""
        [command] = texts("#command")
        bounds = [int(n) - START for n in re.search(r"--start=(\d+) --end=(\d+)", command).groups()]
        self.assertEqual([round(n) for n in quantities(" ".join(texts("#from, #to")))], bounds)
        return bounds

    def assert_near(self, values, expected, delta):
        self.assertEqual(len(values), len(expected))
        for value, wanted in zip(values, expected):
            self.assertAlmostEqual(value, wanted, delta=delta, msg=values)

    def run_command(self, selector="#command"):
        [command] = texts(selector)
        script = f'normclock() {{ {" ".join(COMMAND)} "$@"; }}; {command}'
        subprocess.run(["bash", "-ec", script], cwd=self.folder, check=True)
        return self.folder / re.search(r"-o (\S+)", command)[1]

    def slices(self, *arguments):
        return [
            json.loads(line) for line in self.run_on(b"", "--slices=jsonl", *arguments).splitlines()
        ]

    def assert_estimate(self, path):
        self.assertAlmostEqual(
            quantities(texts("#estimate")[0])[-1] / path.stat().st_size, 1, delta=0.3
        )

    def test_the_tables_lead_to_the_slow_part_and_its_command(self):
        self.open(app())
        every = sorted(self.slices(self.trace), key=lambda row: -row["dur"])
        self.assertEqual(texts("#longest td button"), [row["name"] for row in every[:6]])
        self.assertEqual(
            quantities(" ".join(texts("#longest td:nth-child(2)"))),
            [row["dur"] for row in every[:6]],
        )
        totals = Counter()
        for row in every:
            totals[row["name"]] += row["dur"]
        self.assertEqual(
            list(
                zip(
                    texts("#names td button"), quantities(" ".join(texts("#names td:nth-child(3)")))
                )
            ),
            totals.most_common(),
        )
        self.assertEqual(
            texts("#threads .title .clipped")[:3],
            ["worker0 (200)", "worker1 (201)", "worker29 (229)"],
        )

        self.press("#longest tr:nth-child(2) button")
        self.assertEqual(self.window(), [410 * MS, 560 * MS])
        self.assertEqual(
            self.read("#chosen canvas", 0.5, down=20)[:2], ["frame", "lasts 200 ms, at 400 ms"]
        )
        self.assertEqual(self.window(), [400 * MS, 600 * MS])
        first = self.run_command()
        inside = [
            row
            for row in every
            if row["ts"] < START + 600 * MS and row["ts"] + row["dur"] > START + 400 * MS
        ]
        self.assertCountEqual([r["name"] for r in self.slices(first)], [r["name"] for r in inside])
        self.assert_estimate(first)

        self.press("#names th button[value=length]")
        self.press("#names tr:nth-child(3) td button")
        self.assertEqual(self.window(), [700 * MS, 790 * MS])
        self.assertEqual(
            [first.name, self.run_command().name],
            ["trace-400ms-600ms.pftrace", "trace-700ms-790ms.pftrace"],
        )
        self.assertEqual((find("img"), "normclock" in browser.title), ([], True))

    def test_a_window_is_dragged_adjusted_typed_and_cleared(self):
        self.open(app())
        self.drag("#threads canvas", 0.2, 0.3, 0.5)
        self.assert_near(self.window(), [200 * MS, 500 * MS], 5 * MS)
        self.drag("#threads canvas", 0.5, 0.6, 0.8)
        self.assert_near(self.window(), [200 * MS, 800 * MS], 5 * MS)
        self.type("#from", "250.5ms")
        self.type("#to", "+7 us")
        self.assertEqual(self.window(), [250500000, 250507000])
        self.type("#to", "-0.1 s")
        self.type("#from", str(START + 123))
        self.assertEqual(self.window(), [123, 900 * MS])
        for text, says in [
            ("soon", "with its unit"),
            ("5s", "lasts 1 s"),
            ("950ms", "after the start"),
        ]:
            self.type("#from", text)
            self.assertIn(says, texts("#complaint")[0])
        self.press("#clear")
        self.assertEqual(texts("#command, #window"), [])

    def test_the_keyboard_reads_selects_and_zooms(self):
        self.open(app())
        [area] = find("#tracks")
        area.send_keys(SHIFT + RIGHT * 5)
        self.assert_near(self.window(), [500 * MS, 600 * MS], MS)
        area.send_keys(SHIFT + LEFT)
        self.assert_near(self.window(), [500 * MS, 580 * MS], MS)
        area.send_keys(DOWN + ENTER)
        self.assertEqual((texts("#tooltip div")[0], self.window()), ("frame", [400 * MS, 600 * MS]))
        area.send_keys("++" + ESCAPE)
        self.assert_near(quantities(texts("#shown")[0]), [435 * MS, 685 * MS, 1000 * MS], 3 * MS)
        self.assertEqual(texts("#command"), [])

    def test_zoom_and_pan_reach_any_window_and_say_when_a_piece_would_show_more(self):
        self.open(app())
        self.press("#zoom-in")
        self.drag("#axis canvas", 0.7, 0.6, 0.3)
        self.press("#pan-left")
        self.assert_near(quantities(texts("#shown")[0])[:2], [283 * MS, 783 * MS], 5 * MS)
        self.type("#to", "400.01ms")
        self.type("#from", "400ms")
        self.press("#zoom-window")
        self.drag("#threads canvas", 0.4, 0.5, 0.6)
        self.assert_near(self.window(), [400003667, 400006333], 100)
        self.assertEqual(texts("#detail"), [])

        self.open(generated("chrome", 2500000))
        self.assertEqual(texts("#detail"), [])
        for _ in range(6):
            self.press("#zoom-in")
        self.assertRegex(texts("#detail")[0], "slices under .* only counted.*piece would show more")
        self.press("#detail button")
        browser.get(self.run_command().with_suffix(".html").as_uri())
        self.assertEqual(browser.execute_script("return longestLeftOut"), -1)

    def test_early_strays_do_not_squeeze_the_rest(self):
        self.open(f"8:{START - 60 * 10**9} 10:9 11{{9:3}}\n" + app())
        self.assert_near(quantities(texts("#shown")[0]), [59.8e9, 61e9, 61e9], 0.2e9)

    def test_a_cpu_names_the_thread_that_ran_most_by_its_last_name(self):
        # In each millisecond thread 8 has the longest stint, and 7 the most time.
        times = [
            START + ms * MS + us * 1000 for ms in range(1000) for us in (0, 200, 500, 700, 750, 950)
        ]
        rename = f'10:2 1{{1:1 2{{1:{times[-1] + 1} 2:7 236{{1:7 2:"sh" 3:"server"}}}}}}'
        self.open(switches(0, times, [7, 8, 7, 0, 7, 0] * 1000, "sh") + rename)
        every = list(stints(self.rows(b"", self.trace), START + 200000))
        for _ in range(3):
            lines = self.read("#cpus canvas", 0.5)
            start, end = map(int, quantities(lines[-1]))
            ran = Counter()
            for _, tid, first, last in every:
                ran[tid] += dict(overlaps(first, last, end - start, start)).get(0, 0)
            [(tid, most)] = ran.most_common(1)
            name, share = re.match(r"(.*) ran most: (\d+)%", lines[0]).groups()
            self.assertEqual(name, {7: "server (7)", 8: "sh (8)"}[tid])
            self.assertAlmostEqual(int(share), 100 * most / (end - start), delta=8)
            self.press("#zoom-in")

    def test_a_counter_has_its_own_values_its_unit_and_its_gpu(self):
        text = f'8:{START} 10:2 52{{1{{1{{1:1 2:"Read" 7:9 8:22}}}}}}\n'
        for n in range(2001):
            for gpu, value in enumerate([4.146 * (n == 1001), 7.5]):
                text += f"8:{START + n * MS // 2} 10:2 52{{2{{1:1 3:{value}}} 3:{gpu}}}\n"
        self.open(text)
        self.assertEqual(
            texts("#gpu-counters .label > .clipped"),
            ["GPU 0, peak 4.146 MB/s", "GPU 1, peak 7.5 MB/s"],
        )
        listed = {
            row["ts"] - START: row["value"]
            for row in self.rows(b"", self.trace)[::-1]
            if row["kind"] == "gpu_counter"
        }
        self.assertEqual(self.read("#gpu-counters canvas", 0.25)[1], f"{listed[250 * MS]} MB/s")
        self.assertEqual(self.read("#gpu-counters .track + .track canvas", 0.25)[1], "7.5 MB/s")
        self.type("#to", "501.5ms")
        self.type("#from", "499.5ms")
        self.press("#zoom-window")
        self.assertEqual(
            self.read("#gpu-counters canvas", 0.6)[1],
            f"no value here; the one before is {listed[500500000]} MB/s",
        )
        self.assertEqual(
            self.read("#gpu-counters canvas", 0.4)[1], "no value here; the one before is 0 MB/s"
        )
        for _ in range(8):
            self.press("#zoom-out")
        share = browser.execute_script("return (500.5e6 - state.view.from) / lengthOf(state.view)")
        self.assertEqual(
            self.read("#gpu-counters canvas", share)[1],
            "lowest 0 MB/s, highest 4.146 MB/s, last 0 MB/s",
        )

    def test_what_it_holds_and_the_rules_that_shrink_it(self):
        self.open(app())
        summary = json.loads(self.run_on(b"", "--summary=json", self.trace))
        self.assertEqual(
            texts("#sources td:first-child"), [row["name"] for row in summary["sources"]]
        )
        self.assert_near(
            quantities(" ".join(texts("#sources td:nth-child(3)"))),
            [row["bytes"] for row in summary["sources"]],
            500,
        )
        self.press("#sources input")
        self.assertIn("--drop=source:900", texts("#command")[0])
        self.assert_estimate(self.run_command())
        self.press("#processes input")
        find("#minimum option")[-1].click()
        self.assertEqual({row["pid"] for row in self.slices(self.run_command())}, {100})

    def test_the_estimate_counts_the_state_that_a_cut_needs(self):
        text = "10:2 13:1 60{1:1 4{1:7 2:7}}\n"
        for n in range(1000):
            flags = 3 if n == 200 else 2
            text += f'8:{START + n * MS} 10:2 13:{flags} 11{{9:3 10:{n + 1} 11:1}} 12{{2{{1:{n + 1} 2:"{n:0200}"}}}}\n'
        self.open(text)
        self.type("#to", "510ms")
        self.type("#from", "500ms")
        self.assert_estimate(self.run_command())

    def test_the_layout_holds_and_the_search_finds(self):
        self.open(app())
        self.press("#threads .more")
        self.drag("#threads .track:nth-child(20) canvas", 0.2, 0.3, 0.5)
        self.assertEqual(box("#ruler")["top"], 0)
        self.assertLess(box("#cut")["height"], self.size[1] / 4)
        self.assertGreater(box("#command")["width"], self.size[0] * 0.7)
        self.assertLessEqual(
            browser.execute_script("return document.documentElement.scrollWidth"), self.size[0]
        )
        self.type("#search", "PROCESS17")
        self.assertEqual(texts("#threads .title .clipped"), ["worker17 (217)"])
        self.assertEqual(texts("#processes td:first-child"), [f"{LONG}17 (117)"])
        end = "#threads .label > .clipped > :last-child"
        self.assertIn("17 (117)", texts(end)[0])
        self.assertLessEqual(box(end)["right"], box("#threads .label")["right"])
        self.type("#search", "layout")
        self.assertEqual(
            texts("#threads .title .clipped, #longest td button"), ["layout", "worker0 (200)"]
        )

    def test_clocks_are_drawn_to_a_scale_that_means_something(self):
        later = "6{1{1:6 2:6000000000} 1{1:3 2:2000000080} 1{1:1 2:1790000001000000000}} 10:1\n"
        for trace, verdict, extent in [
            (BOOT + later + "8:1500000000 58:3 10:2 11{9:3}", "steady, to within 80 ns", 1e6),
            (case("suspend-moves-monotonic"), "moves by 60 s", 60e9),
        ]:
            self.open(trace)
            self.assertEqual(texts("figcaption"), ["monotonic" + verdict])
            self.assertEqual(float(find("figure")[0].get_attribute("data-range")), extent)
            self.assertEqual(self.read("figure canvas", 0.5)[0], "monotonic")
        self.open(BOOT + later + "8:5500000000 10:2 11{9:3}")
        self.assertEqual(texts("figure, .terms"), [])
        self.assertEqual(texts("#clocks summary")[0], "2 clocks that no packet uses")
        self.press("#clocks details:last-child summary")
        self.assertIn("Snapshot", texts(".terms dt"))

    def test_a_section_with_no_data_is_left_out(self):
        for trace, sections in [
            (b"", "findings"),
            ("8:5 10:2 900{}", "timeline contents clocks"),
            (case("suspend-moves-monotonic"), "slices timeline contents notes clocks"),
            (
                (ROOT / "corpus/payloads.trace").read_text(),
                "findings slices timeline contents clocks binaries",
            ),
        ]:
            self.open(trace)
            self.assertEqual(
                [each.get_attribute("id") for each in find("section")], sections.split()
            )
            if "timeline" in sections:
                find("#tracks")[0].send_keys(DOWN * 20 + "+" + SHIFT + RIGHT)
                self.assertRegex(texts("#command")[0], r"--start=\d+ --end=\d+ ")


class Desktop(Page, Test):
    size, is_phone = (1300, 900), False

    def stroke(self, points):
        def send(kind, point, **more):
            event = {"type": kind, "x": point[0], "y": point[1], **more}
            browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)

        send("mousePressed", points[0], button="left", clickCount=1)
        for point in points[1:]:
            send("mouseMoved", point, button="left")
        send("mouseReleased", points[-1], button="left", clickCount=1)

    def test_pointing_reads_and_the_wheel_zooms(self):
        self.open(app())
        where = self.bring("#threads canvas")
        at = {"x": where["x"] + where["width"] / 2, "y": where["y"] + 38}
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", **at})
        self.assertEqual((texts("#tooltip div")[0], texts("#command")), ("layout", []))
        wheel = {"type": "mouseWheel", "deltaX": 0, "deltaY": -50, "modifiers": 2, **at}
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", wheel)
        browser.execute_async_script("requestAnimationFrame(arguments[0])")
        self.assert_near(quantities(texts("#shown")[0])[:2], [146 * MS, 854 * MS], 5 * MS)

    def test_the_command_has_every_input_and_option(self):
        self.write(
            "other one",
            '{"traceEvents":[{"ph":"X","name":"step","pid":1,"tid":1,"ts":5,"dur":300000}]}'.encode(),
        )
        options = ["--align=start", "--offset=other one:100ms", "--shift=1s", "--drop=name:t*k"]
        self.open(app(), *options, "other one")
        self.assertEqual(texts("#input-list td .clipped"), ["other one", "trace.pftrace"])
        self.press("#longest button")
        [step] = [
            row for row in self.slices(*options, "other one", self.trace) if row["name"] == "step"
        ]
        self.assertIn(
            f"--start={step['ts']} --end={step['ts'] + step['dur']} ", texts("#command")[0]
        )
        self.assertEqual(
            {row["name"] for row in self.slices(self.run_command())}, {"step", "frame"}
        )

    def test_a_finding_offers_its_remedy(self):
        self.open(app())
        self.press("#findings summary")
        found = json.loads(
            self.run_on(b"", "--check=json", self.run_command("#findings .copyable code"))
        )
        self.assertEqual(found["findings"], [])

    def test_the_command_is_safe_to_paste_and_names_any_file(self):
        for name in [
            b"-it's $(a) trace",
            b"a\x15touch b\r\x1b[2J\x7f",
            b"two  spaces\t",
            b" caf\xe9 100%d\\n!!",
            b"-\n'\"`b`$(b)\n\n",
            b"back\\",
            "\ufeffa\u202e\u00a0\u0085".encode(),
            "café 日本 it's!".encode(),
        ]:
            self.open("8:5 10:1 11{9:3}\n8:500 10:1 11{9:3}", name=os.fsdecode(name))
            self.press("#longest button")
            self.press("#cut .copyable button")
            command = browser.execute_script("return getSelection().toString()")
            self.assertTrue(command.isprintable(), command)
            for shell in ["bash"] if name.endswith(b"\n") else ["bash", "sh"]:
                script = f'normclock() {{ shift 4; printf "<%s>" "$@"; }}; {command}'
                said = subprocess.run(
                    [shell, "-c", script], cwd=self.folder, capture_output=True
                ).stdout
                self.assertEqual(said, b"<" + b"./" * name.startswith(b"-") + name + b">")


class Phone(Page, Test):
    size, is_phone = (390, 844), True

    def stroke(self, points):
        kinds = ["touchStart", *["touchMove"] * (len(points) - 1)]
        for kind, (x, y) in zip(kinds, points):
            browser.execute_cdp_cmd(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        time.sleep(0.15 * (len(points) > 1))  # A finger that leaves while it moves flings.
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def test_a_touch_that_scrolls_selects_nothing(self):
        self.open(app())
        where = self.bring("#threads canvas")
        self.stroke([(200 + 3 * n, where["y"] + 20 - 30 * n) for n in range(5)])
        self.assertLess(box("#threads canvas")["y"], where["y"])
        self.assertEqual(texts("#command, #window, #tooltip"), [])
