"""Prints the time and name of each track event: normclock trace | python3 read_times.py

There is no clock logic here. After normclock, a timestamp with no clock id is simply right.
"""

import io
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

TIMESTAMP, TRACK_EVENT, NAME = 8, 11, 23


def varint(stream: BinaryIO) -> int:
    value = shift = 0
    for (byte,) in iter(lambda: stream.read(1), b""):
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            break
    return value


def fields(stream: BinaryIO) -> Iterator[tuple[int, Any]]:
    while tag := varint(stream):
        if tag & 7 == 0:
            yield tag >> 3, varint(stream)
        else:
            yield tag >> 3, stream.read({1: 8, 5: 4}.get(tag & 7) or varint(stream))


for _, data in fields(sys.stdin.buffer):
    packet = dict(fields(io.BytesIO(data)))
    if TRACK_EVENT in packet and TIMESTAMP in packet:
        name = dict(fields(io.BytesIO(packet[TRACK_EVENT]))).get(NAME, b"")
        print(f"{packet[TIMESTAMP]:>12} {name.decode(errors='replace')!r}")
