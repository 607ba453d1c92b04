"""Runs the command under test, which is in NORMCLOCK_BUILD, perhaps behind an emulator."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import notation

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("NORMCLOCK_BUILD", ROOT / "build")).resolve()
EMULATOR = shlex.split(os.environ.get("EMULATOR", ""))
COMMAND = [*EMULATOR, str(BUILD / "normclock")]
native_only = unittest.skipIf(
    EMULATOR or os.environ.get("NORMCLOCK_INSTRUMENTED"), "needs a native, uninstrumented build"
)

BOOT = "6{1{1:6 2:5000000000} 1{1:3 2:1000000000} 1{1:1 2:1790000000000000000}} 10:1\n"


def case(name):
    return notation.trace((ROOT / "tests/cases" / f"{name}.trace").read_text())


def times(output):
    return notation.values(output, 1, 8)


def generated(shape, size):
    command = [*EMULATOR, BUILD / "bench/generate", shape, str(size)]
    return subprocess.run(command, capture_output=True, check=True).stdout


class Test(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_on(self, trace, *arguments, status=0, says=None, **options):
        data = notation.trace(trace) if isinstance(trace, str) else trace
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=data,
            stderr=subprocess.PIPE,
            cwd=self.folder,
            timeout=300,
            **options,
        )
        self.said = done.stderr.decode()
        self.assertEqual(done.returncode, status, self.said)
        if says:
            self.assertRegex(self.said, says)
        return done.stdout

    def rows(self, trace, *arguments, status=0):
        lines = self.run_on(trace, "--list=jsonl", *arguments, status=status).splitlines()
        return [json.loads(line) for line in lines]

    def columns(self, trace, keys, *arguments, kinds=None):
        rows = [
            r
            for r in self.rows(trace, *arguments)
            if (r["kind"] in kinds if kinds else r["kind"] != "packet")
        ]
        return [tuple(row.get(key) for key in keys.split()) for row in rows]

    def write(self, name, data):
        (self.folder / name).write_bytes(notation.trace(data) if isinstance(data, str) else data)
        return self.folder / name

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())
