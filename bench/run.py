"""Prints a table of speeds, each a ratio to a peer that ran beside it on the same file. Then it
prints the worst case of each target."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LIFELIKE = "chrome sdk annotations ring machine ftrace global rails compressed".split()
EXTREME = ["strangers", "sequences", "snapshots"]
HUGE_SHAPES = ["chrome", "sdk", "ftrace", "compressed", "sequences", "snapshots"]
SMALLEST_JUDGED = 1_000_000  # Below this, a run is mostly the start of a process.
SLOW_PEER_LIMIT = 500_000_000  # gzip and the trace processor would take minutes beyond this.
MODES: dict[str, list[str]] = {
    "filter": [],
    "portable": [],
    "realtime": ["--clock=realtime"],
    "shift": ["--shift=1ms"],
    "check": ["--check"],
    "list": ["--list"],
    "slices": ["--slices"],
    "slices-jsonl": ["--slices=jsonl"],
    "summary": ["--summary"],
    "report": ["--report"],
    "cut": ["--start={START}", "--end={END}"],
}
CORES = sorted(os.sched_getaffinity(0))
Command = list[str | Path]


@dataclass
class Subject:
    build: Path
    trace: Path
    runs: int

    def seconds(self, command: Command, cores: int = 1, **variables: str) -> float | None:
        """The best of several runs, or None if the command cannot do this trace."""
        best = float("inf")
        os.sched_setaffinity(0, CORES[-cores:])
        for _ in range(self.runs):
            start = time.perf_counter()
            done = subprocess.run(
                command,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, **variables},
            )
            best = min(best, time.perf_counter() - start)
            if done.returncode not in (0, 2):
                return None
        return best

    def piped(self, script: str) -> Command:
        return ["sh", "-c", script, self.build / "normclock", self.trace]

    def in_memory(self, mode: str, **variables: str) -> float | None:
        command: Command = [self.build / "bench/library", mode, self.trace]
        runs = [
            subprocess.run(command, capture_output=True, env={**os.environ, **variables})
            for _ in range(self.runs)
        ]
        return None if runs[0].returncode else min(float(run.stdout) for run in runs)

    def peak_mib(self, command: Command) -> float:
        done = subprocess.run(
            ["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        return int(done.stderr.split()[-1]) / 1024

    def size_of(self, script: str) -> int:
        return int(subprocess.check_output(self.piped(f"{script} | wc -c")))

    def facts(self, option: str) -> Any:
        command: Command = [self.build / "normclock", option, self.trace]
        return json.loads(subprocess.run(command, capture_output=True).stdout)

    def middle_fifth(self) -> dict[str, str]:
        facts = self.facts("--check=json")
        first, span = facts["first_ts"], facts["last_ts"] - facts["first_ts"]
        return {"START": str(first + span * 2 // 5), "END": str(first + span * 3 // 5)}


@dataclass
class Column:
    """One trace: what kind it is, and its figures."""

    name: str
    shape: str  # Empty for a file that was given.
    size: int
    expanded_size: int
    is_ftrace: bool  # Mostly.
    has_own_clock: bool  # Most of its ftrace is not on the output clock.
    cells: dict[str, str]

    @property
    def is_lifelike(self) -> bool:
        return self.shape not in EXTREME

    @property
    def is_plain(self) -> bool:
        return self.is_lifelike and self.expanded_size <= self.size

    @property
    def moves_ftrace(self) -> bool:
        return self.is_ftrace and self.has_own_clock

    def speed(self, mode: str) -> float:
        """0 if the mode failed."""
        return float(self.cells[f"{mode}: × md5sum"].replace("-", "0"))


def column_for(subject: Subject, name: str, shape: str) -> Column:
    summary, check = subject.facts("--summary=json"), subject.facts("--check=json")
    ftrace = sum(each["bytes"] for each in summary["sources"] if each["name"].startswith("ftrace"))
    others = sum(each["packets"] for each in check["clocks"] if each["id"] != check["output_clock"])
    size = subject.trace.stat().st_size
    return Column(
        name,
        shape,
        size,
        summary["bytes"],
        is_ftrace=2 * ftrace > summary["bytes"],
        has_own_clock=2 * others > check["payloads"].get("ftrace_events", 0),
        cells=dict(cells(subject, max(1, summary["bytes"] / size))),
    )


# What is measured, in which mode, on which traces, and the least speed in multiples of md5sum.
TARGETS: list[tuple[str, str, Callable[[Column], bool], float]] = [
    ("the filter, uncompressed", "filter", lambda c: c.is_plain and not c.moves_ftrace, 4),
    ("- a wrapped ring buffer", "filter", lambda c: c.shape == "ring", 4),
    ("- packets of many sizes, with annotations", "filter", lambda c: c.shape == "annotations", 4),
    ("- another machine's packets", "filter", lambda c: c.shape == "machine", 4),
    (
        "ftrace that needs no change",
        "filter",
        lambda c: c.is_plain and c.is_ftrace and not c.moves_ftrace,
        12,
    ),
    ("ftrace on another clock", "filter", lambda c: c.is_plain and c.moves_ftrace, 3),
    ("--shift on ftrace", "shift", lambda c: c.is_plain and c.is_ftrace, 3),
    ("--shift on power rails", "shift", lambda c: c.shape == "rails", 3),
    ("100,000 sequences", "filter", lambda c: c.shape == "sequences", 1),
    ("a snapshot every 6 packets", "filter", lambda c: c.shape == "snapshots", 1),
    ("a cut", "cut", lambda c: c.is_lifelike, 1.5),
    ("--slices", "slices", lambda c: c.is_lifelike, 1),
    ("--summary", "summary", lambda c: c.is_lifelike, 1),
    ("--report", "report", lambda c: c.is_lifelike, 1),
    ("--list", "list", lambda c: c.is_lifelike, 0.5),
]


def worst_cases(columns: list[Column]) -> Iterator[tuple[str, float, tuple[float, str] | None]]:
    for label, mode, applies, target in TARGETS:
        speeds = [(column.speed(mode), column.name) for column in columns if applies(column)]
        yield label, target, min(speeds, default=None)
    pairs = [
        (other.speed("filter") / host.speed("filter"), other.name)
        for host in columns
        for other in columns
        if (host.shape, other.shape) == ("chrome", "machine") and round(other.size / host.size) == 1
    ]
    yield "another machine's packets: × the host's", 1, min(pairs, default=None)


def print_targets(columns: list[Column]) -> None:
    print("| One core, × md5sum | Worst | On | Target | |\n|---|--:|---|--:|---|")
    for label, target, worst in worst_cases([c for c in columns if c.size >= SMALLEST_JUDGED]):
        if worst:
            verdict = "met" if worst[0] >= target else "NOT MET"
            print(f"| {label} | {worst[0]:.2f} | {worst[1]} | {target} | {verdict} |")
        else:
            print(f"| {label} | - | no such trace of 1 MB or more | {target} | |")


def ratio(peer: float | None, ours: float | None) -> str:
    return f"{peer / ours:.2f}" if peer and ours else "-"


def mode_cells(subject: Subject, md5sum: float | None) -> Iterator[tuple[str, str]]:
    window = subject.middle_fifth()
    for mode, options in MODES.items():
        command: Command = [
            subject.build / "normclock",
            *(option.format(**window) for option in options),
            subject.trace,
        ]
        variables = {"NORMCLOCK_PORTABLE": "1"} if mode == "portable" else {}
        yield f"{mode}: × md5sum", ratio(md5sum, subject.seconds(command, 1, **variables))
        yield f"{mode}: library × md5sum", ratio(md5sum, subject.in_memory(mode, **window))
        yield f"{mode}: peak MiB", f"{subject.peak_mib(command):.1f}"


def slow_peer_cells(subject: Subject, ours: float | None) -> Iterator[tuple[str, str]]:
    once = Subject(subject.build, subject.trace, max(1, subject.runs // 4))
    through_gzip = '"$0" -q "$1" | gzip'
    seconds, size = once.seconds(once.piped(through_gzip), 2), once.size_of(through_gzip)
    for codec in ("gzip", "zstd"):
        script = f'"$0" -q -z {codec} "$1"'
        yield f"-z {codec}: × gzip", ratio(seconds, once.seconds(once.piped(script), 2))
        yield f"-z {codec}: size ÷ gzip's", ratio(once.size_of(script), size)
    if processor := os.environ.get("TRACE_PROCESSOR"):
        yield "filter: × trace processor", ratio(
            once.seconds([processor, "-Q", "select 1", once.trace]), ours
        )


def cells(subject: Subject, expansion: float) -> Iterator[tuple[str, str]]:
    trace, size = subject.trace, subject.trace.stat().st_size
    md5sum, cat = subject.seconds(["md5sum", trace]), subject.seconds(["cat", trace])
    ours = subject.seconds([subject.build / "normclock", trace])
    yield "filter: MB/s", ratio(size / 1e6, ours)
    yield "filter: ms more than cat", f"{(ours - cat) * 1000:.2f}" if ours and cat else "-"
    yield "cat: × md5sum", ratio(md5sum, cat)
    yield "bytes once decompressed: × the file's", f"{expansion:.2f}"
    yield from mode_cells(subject, md5sum and md5sum * expansion)
    pipes = [subject.piped(f'cat "$1" | {middle} | cat') for middle in ("cat", '"$0"')]
    yield "in a pipe: × cat", ratio(subject.seconds(pipes[0], 2), subject.seconds(pipes[1], 2))
    if expansion > 1:  # Containers, which the two peers do not open.
        yield "filter: × zlib's inflate", ratio(subject.in_memory("inflate"), ours)
    elif size <= SLOW_PEER_LIMIT:
        for peer in ("nanopb", "protobuf"):
            yield f"filter: × {peer}", ratio(
                subject.seconds([subject.build / f"bench/peer_{peer}", trace]), ours
            )
    if size <= SLOW_PEER_LIMIT:
        yield from slow_peer_cells(subject, ours)


def traces(
    build: Path, shapes: list[str], sizes: list[int], given: list[Path]
) -> Iterator[tuple[str, str, Path]]:
    for size in sizes:
        for shape in shapes:
            if size > SLOW_PEER_LIMIT and shape not in HUGE_SHAPES:
                continue
            with tempfile.NamedTemporaryFile() as file:
                command: Command = [build / "bench/generate", shape, str(size)]
                subprocess.run(command, stdout=file, check=True)
                yield f"{shape} {size / 1e6:g} MB", shape, Path(file.name)
    yield from ((path.stem, "", path) for path in given)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--shapes", nargs="*", default=LIFELIKE + EXTREME)
    parser.add_argument("--sizes", type=int, nargs="*", default=[])
    parser.add_argument("traces", type=Path, nargs="*")
    arguments = parser.parse_args()
    build, columns = arguments.build, []
    for name, shape, trace in traces(build, arguments.shapes, arguments.sizes, arguments.traces):
        size = trace.stat().st_size
        runs = 8 if size < SMALLEST_JUDGED else 3 if size <= SLOW_PEER_LIMIT else 1
        columns.append(column_for(Subject(build, trace, runs), name, shape))
    print("| |", " | ".join(column.name for column in columns), "|\n|---|" + "--:|" * len(columns))
    for row in dict.fromkeys(row for column in columns for row in column.cells):
        print(f"| {row} |", " | ".join(column.cells.get(row, "-") for column in columns), "|")
    print("\nFor compressed input, a mode's ratio is to md5sum of the decompressed bytes.\n")
    print_targets(columns)
    print()
    for count in ("1", "1024", "100000"):
        command: Command = [build / "bench/library", "convert", count]
        best = min(float(subprocess.check_output(command)) for _ in range(3))
        print(f"A cached conversion among {count} sequences: {best:.2f} ns")


if __name__ == "__main__":
    main()
