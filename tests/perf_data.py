"""Writes perf.data from readable parts, and reads the samples back out of a Perfetto trace."""

import struct
from collections import defaultdict, namedtuple

import notation

IP, TID, TIME, ADDR, READ, CHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGS, STACK = (
    1 << bit for bit in range(14)
)
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | CHAIN | CPU | PERIOD
KERNEL, USER, GUEST_KERNEL = 1, 2, 4
IN_KERNEL, IN_USER, DEFERRED, IN_GUEST = (2**64 - n for n in (128, 512, 640, 2176))
REALTIME, MONOTONIC, MONOTONIC_RAW, BOOTTIME, TAI = 0, 1, 4, 7, 11
ETMV3, ETMV4, ETE = (0x1010101010101010 * n for n in (3, 4, 5))


def padded(text):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % 8)


class Recording:
    """Each method for a record appends it and returns the recording. Event N has the id 100 + N."""

    def __init__(self, fields=USUAL, order="<", **event):
        self.order, self.events, self.records, self.features = order, [], [], {}
        self.event(fields, **event)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def event(self, fields, kind=(1, 0), clock=MONOTONIC, read=0, period=0, flags=(18,), branch=0):
        bits = [*flags, *([25] if clock is not None else []), *([] if period else [10])]
        word = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        attr = self.pack("II5Q", kind[0], 128, kind[1], period or 4000, fields, read, word)
        attr += bytes(24) + self.pack("QQII", branch, 0b111, 0, clock or 0) + bytes(32)
        self.events.append((attr, fields, 18 in flags))
        return self

    def record(self, kind, body, misc=0):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)
        return self

    def present(self, fields, parts):
        return b"".join(part for bit, part in parts if fields & bit)

    def stamped(self, kind, body, time, pid=1, tid=None, cpu=0, misc=0, event=0):
        _, fields, has_trailers = self.events[event]
        ids = self.pack("ii", pid, pid if tid is None else tid)
        own = self.words(100 + event)
        parts = [(TID, ids), (TIME, self.words(time)), (ID, own), (STREAM_ID, own)]
        parts += [(CPU, self.pack("iI", cpu, 0)), (IDENTIFIER, own)]
        return self.record(kind, body + self.present(fields * has_trailers, parts), misc)

    def sample(self, time, chain=(), pid=1, tid=None, cpu=0, event=0, **more):
        own = self.words(more.get("id", 100 + event))
        parts = [(IDENTIFIER, own), (IP, self.words(more.get("ip", 0x1111)))]
        parts += [
            (TID, self.pack("ii", pid, pid if tid is None else tid)),
            (TIME, self.words(time)),
        ]
        parts += [(ADDR, bytes(8)), (ID, own), (STREAM_ID, own), (CPU, self.pack("iI", cpu, 0))]
        parts += [(PERIOD, self.words(more.get("period", 10)))]
        parts += [
            (READ, self.words(*more.get("read", ()))),
            (CHAIN, self.words(len(chain), *chain)),
        ]
        body = self.present(self.events[event][1], parts) + more.get("rest", b"")
        return self.record(9, body, more.get("mode", USER))

    def mmap(self, time, path, start, size, offset=0, pid=1, mode=USER, build_id=b"", prot=None):
        body = self.pack("iiQQQ", pid, pid, start, size, offset)
        if not build_id and prot is None:
            return self.stamped(1, body + padded(path), time, pid, misc=mode)
        body += self.pack("B3x20sII", len(build_id), build_id, prot or 5, 0) + padded(path)
        return self.stamped(10, body, time, pid, misc=mode | bool(build_id) << 14)

    def comm(self, time, name, pid=1, tid=None, is_exec=False):
        body = self.pack("ii", pid, pid if tid is None else tid) + padded(name)
        return self.stamped(3, body, time, pid, tid, misc=is_exec << 13)

    def fork(self, time, pid, tid, parent=1, parent_tid=None, misc=0):
        body = self.pack("iiiiQ", pid, parent, tid, parent_tid or parent, time)
        return self.stamped(7, body, time, parent, misc=misc)

    def exit(self, time, pid, tid=None):
        return self.stamped(4, self.pack("iiiiQ", pid, 1, tid or pid, 1, time), time, pid, tid)

    def switch(self, time, way, tid, cpu=0, pid=1, is_wide=False):
        misc = {"in": 0, "out": 1 << 13, "preempted": 3 << 13}[way]
        return self.stamped(14 + is_wide, bytes(8 * is_wide), time, pid, tid, cpu, misc)

    def etm_info(self, units, version=1):
        """Each unit is its magic, its CPU and its registers."""
        entries = [[m, cpu, *[len(regs)] * (version > 0), *regs] for m, cpu, regs in units]
        header = self.pack("II", 3, 0) + self.words(version, 8 << 32 | len(units), 0)
        return self.record(70, header + self.words(*sum(entries, [])))

    def itrace_start(self, time, cpu=0):
        return self.stamped(12, self.pack("ii", 1, 1), time, cpu=cpu)

    def aux(self, time, offset, size, flags=0, cpu=0):
        return self.stamped(11, self.words(offset, size, flags), time, cpu=cpu)

    def auxtrace(self, offset, data, cpu=0):
        self.record(71, self.words(len(data), offset, 0) + self.pack("iiiI", cpu, -1, cpu, 0))
        self.records[-1] += data
        return self

    def compress(self, first=0, piece=1000, kind=81):
        """Puts the records from `first` on in one zstd frame, divided anywhere."""
        data = notation.compress("zstd", b"".join(self.records[first:]))
        del self.records[first:]
        for part in (data[at : at + piece] for at in range(0, len(data), piece)):
            sized = self.words(len(part)) + part + bytes(-len(part) % 8)
            self.record(kind, part if kind == 81 else sized)
        return self

    def feature(self, number, body):
        self.features[number] = self.features.get(number, b"") + body
        return self

    def build_id_record(self, path, build_id, has_size=True, mode=USER):
        body = self.pack("i20sB3x", -1, build_id, len(build_id) * has_size) + padded(path)
        return self.pack("IHH", 67, mode | has_size << 15, 8 + len(body)) + body

    def build_id(self, *arguments, **options):
        return self.feature(2, self.build_id_record(*arguments, **options))

    def clock_data(self, clock, reading, wall):
        return self.feature(29, self.pack("IIQQ", 1, clock, wall, reading))

    def names(self, *names, has_ids=True):
        self.feature(12, self.pack("II", len(names), 128))
        for n, name in enumerate(names):
            sizes = self.pack("II", has_ids, len(padded(name)))
            self.feature(
                12, self.events[n][0] + sizes + padded(name) + self.words(100 + n) * has_ids
            )
        return self

    def simpleperf_facts(self, **facts):
        return self.feature(129, "".join(f"{k}\0{v}\0" for k, v in facts.items()).encode())

    def magic(self):
        return self.words(int.from_bytes(b"PERFILE2", "little"))

    def pipe(self):
        lead = Recording(order=self.order)
        for n, (attr, _, _) in enumerate(self.events):
            lead.record(64, attr + self.words(100 + n))
        for number, body in self.features.items():
            lead.record(80, self.words(number) + body)
        return self.magic() + self.words(16) + b"".join(lead.records + self.records)

    def file(self, events_last=False):
        data, count = b"".join(self.records), len(self.events)
        data_at = 104 + (0 if events_last else count * 152)
        at, table, bodies = data_at + len(data) + 16 * len(self.features), b"", b""
        for _, body in sorted(self.features.items()):
            table += self.words(at + len(bodies), len(body))
            bodies += body
        ids_at = at + len(bodies) if events_last else 104
        events = self.words(*range(100, 100 + count))
        for n, (attr, _, _) in enumerate(self.events):
            events += attr + self.words(ids_at + 8 * n, 8)
        bits = sum(1 << number for number in self.features)
        header = self.words(104, 144, ids_at + 8 * count, 144 * count, data_at, len(data), 0, 0)
        header += self.words(*(bits >> shift & 2**64 - 1 for shift in range(0, 256, 64)))
        rest = data + table + bodies
        return self.magic() + header + (rest + events if events_last else events + rest)


Sample = namedtuple("Sample", "time pid tid cpu mode event counts frames")
Frame = namedtuple("Frame", "path offset name build_id address")


def last(message, number, default=None):
    return (notation.values(message, number) or [default])[-1]


def frame_of(tables, iid):
    def text(table, iid):
        return last(tables[table, iid], 2) if iid else b""

    frame = tables[6, iid]
    mapping, offset = tables[19, last(frame, 3)], last(frame, 4) % 2**64
    path, name = text(17, last(mapping, 7)).decode(), text(5, last(frame, 2)).decode()
    address = (offset + last(mapping, 4, 0) - last(mapping, 8, 0)) % 2**64
    return Frame(path, offset, name, text(16, last(mapping, 2)).hex(), address)


def event_name(description, name, counter):
    return last(description, name, b"").decode() or last(description, counter)


def samples(trace):
    """Frames are leaf first. An event is its name or else its number, and then its followers'."""
    found, tables, frames, events = [], defaultdict(dict), defaultdict(dict), {}
    for packet in notation.packets(trace):
        parts = dict(notation.fields(packet))
        sequence = parts.get(10)
        if parts.get(13, 0) & 1:
            tables[sequence], frames[sequence] = {}, {}
            events[sequence] = [event_name(d, 10, 4) for d in notation.values(packet, 59, 12, 1)]
            events[sequence] += [event_name(d, 4, 1) for d in notation.values(packet, 59, 12, 4)]
        for table, entry in notation.fields(parts.get(12, b"")):
            tables[sequence][table, last(entry, 1)] = entry
        sample = dict(notation.fields(parts.get(66, b"")))
        if sample and 17 not in sample:
            stack = notation.values(tables[sequence][7, sample[4]], 2) if 4 in sample else []
            known = frames[sequence]
            known.update(
                (iid, frame_of(tables[sequence], iid)) for iid in stack if iid not in known
            )
            counts = notation.values(parts[66], 6) + notation.values(parts[66], 7)
            who = [parts.get(8), *(sample.get(number) for number in (2, 3, 1, 5))]
            found.append(Sample(*who, events[sequence], counts, [known[i] for i in stack[::-1]]))
    return found
