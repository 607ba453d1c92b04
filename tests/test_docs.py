"""Runs the examples, and every command in the README and the manual."""

import gzip
import json
import os
import re
import shutil
import subprocess

from harness import BOOT, BUILD, ROOT, Test, case, generated, native_only
from perf_data import Recording

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M)


@native_only
class Docs(Test):
    def test_every_command_runs(self):
        subprocess.run(
            [
                "make",
                "-s",
                "-C",
                ROOT,
                "install",
                f"BUILD={os.path.relpath(BUILD, ROOT)}",
                f"PREFIX={self.folder}/usr",
            ],
            check=True,
        )
        environment = {
            **os.environ,
            "PATH": f"{self.folder}/usr/bin:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "PKG_CONFIG_PATH": f"{self.folder}/usr/lib/pkgconfig",
        }
        os.symlink(ROOT / "docs", self.folder / "docs")
        os.mkdir(self.folder / "traces")
        trace = self.write("trace.pftrace", generated("ftrace", 12_000_000))
        self.write("traces/a.pftrace", case("clock-sync"))
        self.write("traces/b c.pftrace", case("clock-never-snapshotted"))
        for name, shape in (
            ("client", "sdk"),
            ("server", "chrome"),
            ("rank0", "sdk"),
            ("rank1", "sdk"),
        ):
            self.write(f"{name}.pftrace", generated(shape, 20_000))
        events = b'[{"ph": "X", "name": "step", "ts": 1700000000000000, "dur": 5000}]'
        for name in ("build.json", "rank0.json.gz", "rank1.json.gz"):
            self.write(name, gzip.compress(events) if name.endswith(".gz") else events)
        self.write("app.pftrace", BOOT + "8:6000000000 10:1 11{9:3}")
        self.write(
            "perf.data", Recording().clock_data(1, 10**9, 179 * 10**16).sample(10**9).file()
        )
        os.mkdir(self.folder / "build")
        self.write("damaged.pftrace", case("clock-sync") + b"\7")
        commands = [
            block
            for page in PAGES
            for block in blocks(page)
            if not block.startswith(("make", "sudo make"))
        ]
        self.assertGreater(len(commands), 10)
        for block in commands:
            block = block.replace("python3 ", f"LD_LIBRARY_PATH={self.folder}/usr/lib python3 ")
            done = subprocess.run(
                ["bash", "-e", "-c", block],
                cwd=self.folder,
                env=environment,
                capture_output=True,
                stdin=subprocess.DEVNULL,
            )
            self.assertEqual(done.returncode, 0, block + done.stderr.decode())
        self.assertEqual((self.folder / "embedded.pftrace").read_bytes(), self.run_on(b"", trace))
        self.assertEqual(
            sorted(os.listdir(self.folder / "normal")), ["a.pftrace.zst", "b c.pftrace.zst"]
        )
        self.assertEqual(len((self.folder / "jobs.log").read_text().splitlines()), 3)

    def test_ci_runs_every_make_command(self):
        ci = "".join(path.read_text() for path in (ROOT / ".ci").iterdir())
        for line in [
            line
            for page in PAGES
            for block in blocks(page)
            for line in block.splitlines()
            if re.match("(sudo )?make", line)
        ]:
            for target in re.findall(
                r" ([a-z-]+)(?= |$)", line.split("#")[0].removeprefix("sudo ")
            ):
                self.assertRegex(ci, rf"make.* {target}\b")

    def example(self, name, *arguments, **options):
        command = [shutil.which("python3"), ROOT / "docs/examples" / name, *arguments]
        environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD)}
        done = subprocess.run(command, capture_output=True, env=environment, **options)
        return done.returncode, done.stdout.decode().splitlines(), done.stderr.decode()

    def test_the_reader_with_no_clock_logic(self):
        kinds = ["slice_begin", "slice_end", "instant"]
        for trace in (ROOT / "docs/examples/demo.trace").read_text(), generated("chrome", 50_000):
            normal = self.run_on(trace)
            self.assertEqual(
                self.example("read_times.py", input=normal)[1],
                [
                    f"{ts:>12} {name or ''!r}"
                    for ts, name in self.columns(normal, "ts name", kinds=kinds)
                ],
            )

    def test_slices_through_ctypes(self):
        """The trace is large enough to spill."""
        trace = self.write("trace", generated("chrome", 12_000_000))
        summary = json.loads(self.run_on(b"", "--summary=json", trace))["slices"][:10]
        expected = [f"{row['total_ns']:>15} ns  {row['name']!r}" for row in summary]
        self.assertEqual(self.example("slices.py", trace), (0, expected, ""))
        status, _, error = self.example("slices.py", self.write("text", b"Dear reader\n"))
        self.assertEqual((status, "not a Perfetto" in error), (1, True), error)

    def test_the_manual_and_the_completions_have_every_option(self):
        options = re.findall(
            r'\{"([a-z-]+)", \w+_argument', (ROOT / "src/cli/options.c").read_text()
        )
        self.assertEqual(len(options), 29)
        for name in ("docs/normclock.1", "packaging/normclock.bash", "packaging/normclock.zsh"):
            text = (ROOT / name).read_text().replace("\\-", "-")
            self.assertEqual([option for option in options if f"--{option}" not in text], [], name)
