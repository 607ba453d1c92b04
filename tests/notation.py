"""Traces as readable text. One line is one packet, and a field is NUMBER:VALUE or NUMBER{...}.

    8:1005 58:3 10:1 11{9:3 23:"name"}    numbers, a message and a string
    8:5~4  11~4{...}                      a varint or a length padded to four bytes
    44:1.5  5:x0102030405060708           a double; a fixed field of four or eight bytes
    1:[5 1 1]  36:<82477a>                a packed list; bytes in hexadecimal
    50:zlib{1{...} 1{...}}                a message compressed with zlib, gzip or zstd
    raw 0a00                              a line of bytes that are not wrapped as a packet
"""

import gzip
import re
import struct
import subprocess
import zlib
from collections.abc import Iterator

TOKEN = re.compile(
    r'\s*(\}|(\d+)(?:~(\d))?(?::(zlib|gzip|zstd))?\{|(\d+):("(?:[^"\\]|\\.)*"|\[.*?\]|[^\s}]+))'
)

Value = int | bytes


def varint(value: int, width: int = 1) -> bytes:
    value &= 2**64 - 1
    out = bytearray()
    while value > 0x7F or len(out) + 1 < width:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def delimited(number: int, contents: bytes, width: int = 1) -> bytes:
    return varint(number << 3 | 2) + varint(len(contents), width) + contents


def compress(codec: str, data: bytes) -> bytes:
    if codec == "zstd":
        return subprocess.run(["zstd", "-cq"], input=data, capture_output=True, check=True).stdout
    return zlib.compress(data) if codec == "zlib" else gzip.compress(data, mtime=0)


def scalar(number: int, text: str) -> bytes:
    if text[0] == '"':
        return delimited(number, text[1:-1].encode().decode("unicode_escape").encode("latin-1"))
    if text[0] == "[":
        return delimited(number, b"".join(varint(int(item)) for item in text[1:-1].split()))
    if text[0] == "<":
        return delimited(number, bytes.fromhex(text[1:-1]))
    if text[0] == "x" or "." in text:
        fixed = bytes.fromhex(text[1:]) if text[0] == "x" else struct.pack("<d", float(text))
        return varint(number << 3 | (1 if len(fixed) == 8 else 5)) + fixed
    value, _, width = text.partition("~")
    return varint(number << 3) + varint(int(value), int(width or 1))


def message(text: str) -> bytes:
    stack: list[tuple[re.Match[str] | None, list[bytes]]] = [(None, [])]
    at = 0
    while at < len(text.rstrip()):
        token = TOKEN.match(text, at)
        if not token:
            raise ValueError(f"cannot read {text[at:]!r}")
        at = token.end()
        if token[2]:
            stack.append((token, []))
        elif token[5]:
            stack[-1][1].append(scalar(int(token[5]), token[6]))
        else:
            opening, parts = stack.pop()
            assert opening
            body = compress(opening[4], b"".join(parts)) if opening[4] else b"".join(parts)
            stack[-1][1].append(delimited(int(opening[2]), body, int(opening[3] or 1)))
    [(_, parts)] = stack
    return b"".join(parts)


def trace(text: str) -> bytes:
    """A line's `=> answer`, and lines that begin with # or @, are not part of the trace."""
    lines = (line.split("=>")[0].strip() for line in text.splitlines())
    return b"".join(
        bytes.fromhex(line[4:]) if line.startswith("raw ") else delimited(1, message(line))
        for line in lines
        if line and line[0] not in "#@"
    )


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value - (value >> 63 << 64), at


def fields(data: bytes) -> Iterator[tuple[int, Value]]:
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, size = 0, {0: 0, 1: 8, 2: 0, 5: 4}[tag & 7]
        if not size:
            value, at = read_varint(data, at)
        size = value if tag & 7 == 2 else size
        if at + size > len(data):
            raise ValueError("the data ends inside a field")
        yield tag >> 3, data[at : at + size] if tag & 7 else value
        at += size


def values(data: bytes, *path: int) -> list[Value]:
    """Every value at a path of field numbers."""
    found = [value for number, value in fields(data) if number == path[0]]
    if len(path) == 1:
        return found
    return [v for inner in found if isinstance(inner, bytes) for v in values(inner, *path[1:])]


def packets(data: bytes) -> list[bytes]:
    return [packet for packet in values(data, 1) if isinstance(packet, bytes) and packet]
