"""Prints the time and name of each track event: normclock trace | python3 read_times.py

There is no clock logic here. After normclock, a timestamp with no clock id is simply right.
"""

import io
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

TIMESTAMP, SEQUENCE, TRACK_EVENT, INTERNED_DATA, MACHINE = 8, 10, 11, 12, 98  # Of a packet.
NAME_IID, NAME = 10, 23  # Of a track event. The end of a slice needs neither.
EVENT_NAMES, IID, INTERNED_NAME = 2, 1, 2  # Of interned data, and of an entry in it.


def varint(stream: BinaryIO) -> int:
    value = shift = 0
    for (byte,) in iter(lambda: stream.read(1), b""):
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            break
    return value


def fields(source: BinaryIO | bytes) -> Iterator[tuple[int, Any]]:
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    while tag := varint(stream):
        if tag & 7 == 0:
            yield tag >> 3, varint(stream)
        else:
            yield tag >> 3, stream.read({1: 8, 5: 4}.get(tag & 7) or varint(stream))


names = {}  # A sequence may give a name once, and then only its number.
for _, data in fields(sys.stdin.buffer):
    packet = dict(fields(data))
    sequence = packet.get(MACHINE), packet.get(SEQUENCE)
    for number, value in fields(packet.get(INTERNED_DATA, b"")):
        if number == EVENT_NAMES:
            entry = dict(fields(value))
            names[sequence, entry.get(IID)] = entry.get(INTERNED_NAME, b"")
    if TRACK_EVENT in packet and TIMESTAMP in packet:
        event = dict(fields(packet[TRACK_EVENT]))
        name = names.get((sequence, event.get(NAME_IID)), event.get(NAME, b""))
        print(f"{packet[TIMESTAMP]:>12} {name.decode(errors='replace')!r}")
