"""Prints the speeds that take two cores, each a ratio to a peer, beside its target."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from run import Command, Subject

TARGETS = {
    "deflate containers: × zlib's inflate": 3,
    "a gzip file: × gzip -dc": 4,
    "a zstd file: × zstd -dc": 1,
    "-o FILE: × cp": 0.7,
    "a merge with itself: × md5sum": 2,
}
CONTAINERS, GZIP, ZSTD, OUTPUT, MERGE = TARGETS
SHAPES = ["chrome", "sdk", "ftrace", "compressed"]
LARGEST = 200_000_000  # gzip takes minutes over more, and the ratios stay the same.
RUNS = 5


def ratio(peer: Command, ours: Command, made: Path) -> float:
    """The two take turns, so that a busy spell slows both."""
    best = [float("inf")] * 2
    for _ in range(RUNS):
        for side, command in enumerate((peer, ours)):
            made.unlink(missing_ok=True)
            best[side] = min(best[side], seconds(command))
    return best[0] / best[1]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start if done.returncode in (0, 2) else float("inf")


def cells(build: Path, trace: Path, folder: Path) -> Iterator[tuple[str, float]]:
    ours, made, packed = build / "normclock", folder / "made", folder / "packed"
    if Subject(build, trace, 1).facts("--summary=json")["bytes"] > trace.stat().st_size:
        inflate: Command = [build / "bench/library", "inflate", trace]
        inflating = min(float(subprocess.check_output(inflate)) for _ in range(RUNS))
        yield CONTAINERS, inflating / min(seconds([ours, trace]) for _ in range(RUNS))
        return
    for row, codec in (GZIP, "gzip"), (ZSTD, "zstd"):
        with packed.open("wb") as file:
            subprocess.run([codec, "-c", trace], stdout=file, check=True)
        yield row, ratio([codec, "-dc", packed], [ours, packed], made)
    yield OUTPUT, ratio(["cp", "--reflink=never", trace, made], [ours, trace, "-o", made], made)
    yield MERGE, ratio(["md5sum", trace, trace], [ours, trace, trace], made)


def traces(build: Path, sizes: list[int], folder: Path) -> Iterator[tuple[str, Path]]:
    size = min(max(sizes, default=0), LARGEST)
    for shape in SHAPES if size else []:
        with (folder / "trace").open("wb") as file:
            subprocess.run([build / "bench/generate", shape, str(size)], stdout=file, check=True)
        yield f"{shape} {size / 1e6:g} MB", folder / "trace"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="*", default=[])
    parser.add_argument("traces", type=Path, nargs="*")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[-2:]
    os.sched_setaffinity(0, cores)
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, trace in traces(arguments.build, arguments.sizes, Path(folder)):
            columns[name] = dict(cells(arguments.build, trace, Path(folder)))
        for trace in arguments.traces:
            columns[trace.stem] = dict(cells(arguments.build, trace, Path(folder)))
    print(f"\n| On {len(cores)} cores | target |", *(f"{name} |" for name in columns))
    print("|---|--:|" + "--:|" * len(columns))
    for row, target in TARGETS.items():
        figures = (
            f"{column[row]:.2f} |" if row in column else "- |" for column in columns.values()
        )
        print(f"| {row} | {target} |", *figures)


if __name__ == "__main__":
    main()
