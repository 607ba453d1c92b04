"""Prints how fast perf.data is converted, and in how much memory."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from run import SLOW_PEER_LIMIT, Command, Subject, ratio

SHAPES = ["flat", "stacks", "build", "dwarf"]


def row(subject: Subject) -> list[str]:
    size = subject.trace.stat().st_size
    convert: Command = [subject.build / "normclock", "-q", subject.trace]
    ours, md5sum = subject.seconds(convert), subject.seconds(["md5sum", subject.trace])
    processor = os.environ.get("TRACE_PROCESSOR") if size <= SLOW_PEER_LIMIT else None
    peer = subject.seconds([processor, "-Q", "select 1", subject.trace]) if processor else None
    speeds = [ratio(size / 1e6, ours), ratio(md5sum, ours), ratio(peer, ours)]
    return [*speeds, f"{subject.peak_mib(convert):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="*", default=[])
    arguments = parser.parse_args()
    print("| perf.data, one core | MB/s | × md5sum | × trace processor | peak MiB |")
    print("|---|--:|--:|--:|--:|")
    for size in arguments.sizes:
        for shape in SHAPES:
            with tempfile.NamedTemporaryFile() as file:
                command: Command = [arguments.build / "bench/profile", shape, str(size)]
                subprocess.run(command, stdout=file, check=True)
                cells = row(Subject(arguments.build, Path(file.name), 3 if size < 1e9 else 1))
            print(f"| {shape} {size / 1e6:g} MB |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
