"""Runs every test and counts them: run.py FOLDER_OF_REPLAYERS"""

import io
import os
import re
import subprocess
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import BUILD, EMULATOR, ROOT

RANDOM_INPUTS = 20 if EMULATOR else 150


def unit_tests(name: str) -> tuple[int, int]:
    done = subprocess.run([*EMULATOR, BUILD / "tests" / name], capture_output=True, text=True)
    passed = len(re.findall(r"\[ +OK \]", done.stdout))
    if done.returncode:
        print(done.stdout, done.stderr)
    return passed, len(re.findall(r"\[ RUN", done.stdout)) - passed or int(done.returncode != 0)


def property_tests(folder: Path) -> tuple[int, int]:
    seeds = sorted((BUILD / "seeds").iterdir())
    targets = [source.stem for source in sorted(ROOT.glob("fuzz/*.c"))]
    running = [
        subprocess.Popen([*EMULATOR, folder / name, str(RANDOM_INPUTS), *seeds]) for name in targets
    ]
    failed = [name for name, process in zip(targets, running) if process.wait()]
    for name in failed:
        print(f"FAIL: the {name} fuzz target, on the corpus or a seeded input")
    return len(targets) - len(failed), len(failed)


def classes() -> list[unittest.TestSuite]:
    """A module that cannot be imported stands as one test, which fails."""
    modules = unittest.defaultTestLoader.discover(str(ROOT / "tests"))
    return [unittest.TestSuite([each]) for module in modules for each in module]


def class_of_tests(index: int) -> tuple[int, int]:
    said = io.StringIO()
    result = unittest.TextTestRunner(stream=said).run(classes()[index])
    if not result.wasSuccessful():
        print(said.getvalue(), flush=True)
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}", flush=True)
    broken = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    return max(result.testsRun - len(broken) - len(result.skipped), 0), len(broken)


def main() -> int:
    counts = [unit_tests("unit"), unit_tests("tables"), property_tests(Path(sys.argv[1]))]
    sys.stdout.flush()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts += pool.map(class_of_tests, range(len(classes())))
    passed, failed = map(sum, zip(*counts))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
