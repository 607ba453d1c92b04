"""Prints how fast JSON traces are converted: json_input.py BUILD_FOLDER BYTES [TRACE]..."""

import json
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from run import Command, Subject, ratio

TARGET = 0.8  # Times md5sum, on up to two cores.
Event = dict[str, Any]


def pytorch(draw: random.Random, time: int) -> Iterator[Event]:
    """An operator with its shapes, the launch inside it, and a kernel at the end of a flow."""
    cpu, gpu = {"pid": 4037, "tid": 4037}, {"pid": 0, "tid": 7}
    kernel, start = time + draw.randrange(20_000) + 0.125, time + draw.randrange(1000) / 1000
    shapes = [[draw.randrange(1, 4096) for _ in range(draw.randrange(4))] for _ in range(3)]
    operator = {"External id": time, "Input Dims": shapes, "Input type": ["float"] * 3}
    launch = {"device": 0, "correlation": time, "blocks per SM": 5.3, "grid": [4, 106, 1]}
    name = f"void at::native::elementwise_kernel<{draw.randrange(200)}, at::native::Functor<float>>"
    for category, owner, title, ts, dur, args in (
        ("cpu_op", cpu, f"aten::op{draw.randrange(150)}", start, 20.5, operator),
        ("cuda_runtime", cpu, "cudaLaunchKernel", start + 2, 9.25, {"correlation": time}),
        ("kernel", gpu, name, kernel, 0.875, launch),
    ):
        yield dict(ph="X", cat=category, name=title, **owner, ts=ts, dur=dur, args=args)
    yield dict(ph="s", id=time, **cpu, ts=start + 2, cat="ac2g", name="ac2g")
    yield dict(ph="f", id=time, **gpu, ts=kernel, cat="ac2g", name="ac2g", bp="e")


def compiler(draw: random.Random, time: int) -> Iterator[Event]:
    """Children before their parents, with long texts."""
    for depth in reversed(range(draw.randrange(1, 8))):
        detail = {"detail": f"/usr/include/c++/v1/__algorithm/header{draw.randrange(900)}.h"}
        yield dict(
            pid=9, tid=9, ph="X", ts=time + depth, dur=20 - 2 * depth, name="Source", args=detail
        )


def pairs(draw: random.Random, time: int) -> Iterator[Event]:
    """Short begins and ends, and a counter."""
    shared = {"pid": 77, "tid": 77 + draw.randrange(8), "cat": "v8", "name": f"V8.{time % 41}"}
    yield dict(**shared, ts=time, tts=time // 9, ph="B", args={})
    yield dict(**shared, ts=time + draw.randrange(20), tts=time // 9 + 1, ph="E", args={})
    yield dict(pid=77, tid=77, name="heap", ts=time, ph="C", args={"used": draw.randrange(1 << 30)})


def write(shape: Callable[[random.Random, int], Iterator[Event]], size: int, path: Path) -> None:
    draw, time = random.Random(1), 4_458_676_388_000
    with path.open("w") as file:
        size -= file.write('{"traceEvents": [\n')
        while size > 0:
            time += 25
            size -= file.write("".join(json.dumps(event) + ",\n" for event in shape(draw, time)))
        file.write('{}], "baseTimeNanoseconds": 1711964646000000000}')


def print_row(name: str, subject: Subject) -> None:
    command: Command = [subject.build / "normclock", subject.trace]
    ours, md5sum = subject.seconds(command, 2), subject.seconds(["md5sum", subject.trace])
    processor = os.environ.get("TRACE_PROCESSOR")
    load = subject.seconds([processor, "-Q", "select 1", subject.trace], 2) if processor else None
    verdict = "met" if ours and md5sum and md5sum / ours >= TARGET else "NOT MET"
    peak = f"{subject.peak_mib(command):.1f}"
    print("|", " | ".join([name, ratio(md5sum, ours), ratio(load, ours), peak, verdict]), "|")


def main(build: Path, size: int, given: list[Path]) -> None:
    print(f"| JSON, two cores | × md5sum | × trace processor | Peak MiB | Target: {TARGET} |")
    print("|---|--:|--:|--:|---|")
    for shape in (pytorch, compiler, pairs):
        with tempfile.NamedTemporaryFile() as file:
            write(shape, size, Path(file.name))
            print_row(f"{shape.__name__} {size / 1e6:g} MB", Subject(build, Path(file.name), 3))
    for path in given:
        print_row(path.stem, Subject(build, path, 3))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), [Path(path) for path in sys.argv[3:]])
