"""Prints the ten slice names that take most time, through libnormclock: python3 slices.py TRACE"""

import collections
import ctypes as c
import mmap
import os
import sys
import tempfile
from typing import Any

# From normclock.h. The options may end early, and members that are not used here keep their defaults.
OK, SEEK, DONE = range(3)
EVENTS, SLICE = 10, 0
MAP_NORESERVE, CHUNK = 0x4000, 1 << 18


def struct(**members: Any) -> Any:
    return type("struct", (c.Structure,), {"_fields_": list(members.items())})


i64, u64, u32, size, pointer = c.c_int64, c.c_uint64, c.c_uint32, c.c_size_t, c.c_void_p
Text, Time = struct(data=pointer, size=size), struct(origin=u32, ns=i64)
Notice = struct(serious=c.c_bool, offset=u64, count=u64, text=c.c_char_p)
# fmt: off
Event = struct(kind=u32, machine=u32, ts=i64, duration_ns=i64, pid=i64, tid=i64,
               process=Text, thread=Text, track=Text, name=Text)
OnEvent = c.CFUNCTYPE(c.c_bool, pointer, c.POINTER(Event))
Transfer = c.CFUNCTYPE(c.c_bool, pointer, u64, pointer, size)
Options = struct(size=size, write=pointer, context=pointer, format=u32, unplaced=u32,
                 salvage=c.c_bool, lookahead=u64, clock=u32, shift_ns=i64, assumptions=pointer,
                 assumption_count=size, start=Time, end=Time, split_ns=i64, input_name=pointer,
                 limits=size * 4, hash_seed=u64, portable=c.c_bool,
                 scratch=struct(write=Transfer, read=Transfer, context=pointer),
                 rules=pointer, rule_count=size, min_duration_ns=i64, around=pointer,
                 margin_ns=i64, on_event=OnEvent)
# fmt: on

library = c.CDLL("libnormclock.so.0")
library.normclock_workspace_size.restype = size
library.normclock_open.restype = pointer
library.normclock_position.restype = u64
library.normclock_error.restype = library.normclock_notice_at.restype = c.POINTER(Notice)
totals: collections.Counter[bytes] = collections.Counter()
scratch = tempfile.TemporaryFile()


def on_event(_: int, events: Any) -> bool:
    event = events[0]
    if event.kind == SLICE and event.duration_ns > 0:
        totals[c.string_at(event.name.data, event.name.size)] += event.duration_ns
    return True


def put_by(_: int, offset: int, data: int, count: int) -> bool:
    return os.pwrite(scratch.fileno(), c.string_at(data, count), offset) == count


def take_back(_: int, offset: int, data: int, count: int) -> bool:
    return os.preadv(scratch.fileno(), [(c.c_char * count).from_address(data)], offset) == count


options = Options()
library.normclock_set_defaults(c.byref(options), size(c.sizeof(options)))
options.format, options.on_event = EVENTS, OnEvent(on_event)
options.scratch.write, options.scratch.read = Transfer(put_by), Transfer(take_back)
room = library.normclock_workspace_size(c.byref(options))
workspace = (c.c_char * room).from_buffer(mmap.mmap(-1, room, mmap.MAP_PRIVATE | MAP_NORESERVE))
job = pointer(library.normclock_open(c.byref(options), workspace, size(room)))

with open(sys.argv[1], "rb") as trace:
    status = OK
    while status in (OK, SEEK):
        if chunk := os.pread(trace.fileno(), CHUNK, library.normclock_position(job)):
            status = library.normclock_push(job, chunk, size(len(chunk)))
        else:
            status = library.normclock_finish(job)
if status != DONE:
    sys.exit(library.normclock_error(job)[0].text.decode())
index = 0
while notice := library.normclock_notice_at(job, size(index)):
    print(notice[0].text.decode(), file=sys.stderr)
    index += 1
library.normclock_close(job)

for name, total in totals.most_common(10):
    print(f"{total:>15} ns  {name.decode(errors='replace')!r}")
