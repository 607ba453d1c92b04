"""perf.data as input. Its fixtures are written by perf_data.py."""

import gzip
import json
import struct
import subprocess
import unittest

import notation
import perf_data as p
from harness import BOOT, COMMAND, EMULATOR, Test
from perf_data import IN_KERNEL, IN_USER, Recording

WALL = 1790000000000000000
SECOND = 10**9
KERNEL_START = 0xFFFFFFFF81000000
BUILD_ID = bytes(range(1, 21))


def program(**event):
    """Two samples in one program, on a MONOTONIC that is tied to the wall clock as BOOT's is."""
    recording = Recording(**event).names("cpu-clock").build_id("/bin/app", BUILD_ID)
    recording.clock_data(event.get("clock", p.MONOTONIC) or 0, SECOND, WALL)
    recording.comm(0, "app", 7).mmap(0, "/bin/app", 0x1000, 0x1000, 0x3000, 7)
    recording.sample(2 * SECOND, [IN_USER, 0x1010, 0x1021], 7)
    return recording.sample(3 * SECOND, [IN_USER, 0x1020], 7, 8, cpu=1, period=5)


class PerfTest(Test):
    def samples(self, recording, *arguments, **expected):
        data = recording.file() if isinstance(recording, Recording) else recording
        return p.samples(self.run_on(data, *arguments, **expected))

    def stacks(self, recording, *arguments, key="offset", **expected):
        found = self.samples(recording, *arguments, **expected)
        return [[(f.path, getattr(f, key)) for f in sample.frames] for sample in found]

    def function_names(self, recording, *arguments):
        return [f.name for sample in self.samples(recording, *arguments) for f in sample.frames]

    def json(self, recording, *arguments, status=0):
        return json.loads(self.run_on(recording.file(), *arguments, status=status))

    def findings(self, recording, status):
        return [f["kind"] for f in self.json(recording, "--check=json", status=status)["findings"]]


class Containers(PerfTest):
    def test_samples(self):
        first, second = self.samples(program())
        self.assertEqual(first[:7], (2 * SECOND, 7, 7, 0, p.USER, ["cpu-clock"], [10]))
        self.assertEqual(second[:7], (3 * SECOND, 7, 8, 1, p.USER, ["cpu-clock"], [5]))
        frames = [("/bin/app", 0x3000 + n, "", BUILD_ID.hex(), 0x1000 + n) for n in (0x10, 0x20)]
        self.assertEqual(first.frames, frames)
        self.assertEqual(self.said, "")

    def test_every_form_gives_the_same_trace(self):
        forms = {
            "pipe": program().pipe(),
            "big-endian": program(order=">").file(),
            "big-endian pipe": program(order=">").pipe(),
            "events last": program().file(events_last=True),
            "zstd": program().compress(1, piece=7).file(),
            "zstd with sizes": program().compress(piece=9, kind=83).pipe(),
            "gzip": gzip.compress(program().file()),
            "stale bytes": program().file() + b"stale",
        }
        for name, data in forms.items():
            with self.subTest(name):
                self.assertEqual(self.run_on(data), self.run_on(program().file()))

    def test_a_second_run_changes_nothing(self):
        trace = self.run_on(program().file())
        self.assertEqual(self.run_on(trace), trace)

    def test_records_that_mean_nothing_here_are_passed(self):
        recording = program().record(68, b"").record(17, bytes(16)).record(32769, b"odd")
        recording.record(66, struct.pack("<II", 24, 0)).records[-1] += b"tracing data" * 2
        recording.record(66, struct.pack("<I", 64) + bytes(64)).stamped(5, bytes(24), 5)
        self.assertEqual(len(self.samples(recording.sample(4 * SECOND).pipe())), 3)

    def test_a_directory_is_read_from_its_files_joined(self):
        head = Recording().comm(0, "app").feature(24, bytes(8)).file()
        self.run_on(head, status=1, says=r"--threads.*cat DIRECTORY/data\*")
        parts = [b"".join(Recording().sample(time).compress().records) for time in (20, 10)]
        self.assertEqual([s.time for s in self.samples(head + b"".join(parts))], [10, 20])

    def rounds(self):
        """The mapping is a round late, and the second sample a little more than that."""
        recording = program().sample(4 * SECOND, [0x9000], 7).record(68, b"")
        recording.mmap(3 * SECOND, "/late", 0x9000, 16, pid=7).sample(5 * SECOND).record(68, b"")
        return recording.sample(4 * SECOND - 1, [0x9000], 7).sample(6 * SECOND).record(68, b"")

    def test_a_pipe_goes_round_by_round_to_the_same_trace(self):
        self.assertEqual(self.run_on(self.rounds().pipe()), self.run_on(self.rounds().file()))
        self.assertEqual(self.stacks(self.rounds().pipe())[2:4], [[("/late", 0)]] * 2)

    def test_a_live_pipe_is_followed(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, "--list", "--lookahead=0"], **pipes) as job:
            job.stdin.write(self.rounds().pipe())
            job.stdin.flush()
            self.assertTrue(any(line.startswith(b"4000000000\tsample") for line in job.stdout))
            job.stdin.close()
            self.assertIn(b"6000000000\tsample", job.stdout.read())

    def test_a_second_recording_is_named(self):
        self.run_on(program().file() * 2, status=2, says="a second recording")

    def test_a_file_cut_anywhere_gives_its_whole_samples(self):
        recording = program()
        data = recording.file()
        ends = [data.index(record) + len(record) for record in recording.records[2:]]
        for size in sorted({*range(8, len(data), 37), *ends, ends[0] - 1, len(data) - 1}):
            found = self.samples(data[:size], status=2, says="1 recording cut short")
            self.assertEqual(len(found), sum(end <= size for end in ends), size)

    def test_a_pipe_cut_inside_a_record(self):
        says = "cut short: its last record is incomplete"
        self.assertEqual(len(self.samples(program().pipe()[:-1], status=2, says=says)), 1)

    def test_a_killed_recorder_leaves_no_size(self):
        data = bytearray(Recording().sample(5).sample(6).file())
        data[48:56] = bytes(8)
        self.assertEqual(len(self.samples(bytes(data), status=2, says="cut short")), 2)

    def test_damage_stops_the_reading_unless_salvaged(self):
        for name, damage in {
            "size": struct.pack("<IHH", 9, 0, 0),
            "type": struct.pack("<IHH", 5000, 0, 8),
            "short sample": struct.pack("<IHHQ", 9, 0, 16, 0),
            "short mapping": struct.pack("<IHH", 1, 0, 8),
            "odd bytes": b"\xff" * 13,
            "a sample of another day": b"\xff" * 8 + Recording().sample(10**15).records[0],
        }.items():
            with self.subTest(name):
                recording = Recording().sample(1).sample(2).sample(3)
                recording.records.insert(1, damage)
                offset = recording.file().index(recording.records[0]) + len(recording.records[0])
                found = self.samples(recording, status=1, says=f"byte {offset}: damaged.*--salvage")
                self.assertEqual([s.time for s in found], [1])
                says = f"{len(damage)} bytes skipped"
                found = self.samples(recording, "--salvage", status=2, says=says)
                self.assertEqual([s.time for s in found], [1, 2, 3])

    def test_damaged_compression(self):
        recording = Recording().sample(1).record(81, b"no zstd data").sample(2)
        self.run_on(recording.file(), status=1, says="zstd data is corrupt")
        self.assertEqual(len(self.samples(recording, "--salvage", status=2)), 2)
        self.run_on(program().compress().compress().file(), status=1, says="damaged")

    def test_a_last_record_past_the_end(self):
        recording = program().sample(4 * SECOND)
        recording.records[-1] = recording.records[-1][:-8]
        self.assertEqual(len(self.samples(recording, status=1, says="past the end")), 2)
        self.assertEqual(len(self.samples(recording.compress(), status=2, says="incomplete")), 2)

    def test_a_damaged_header(self):
        for offset, value in [(8, 40), (16, 8), (24, 2**40), (32, 2**40), (40, 8)]:
            data = bytearray(program().file())
            data[offset : offset + 8] = struct.pack("<Q", value)
            self.run_on(bytes(data), status=1, says="damaged perf.data")

    def test_damaged_features_cost_only_themselves(self):
        for feature in (2, 12, 29, 128, 129, 132):
            recording = Recording().sample(5).feature(feature, b"\x09\0\0\0\x01\x02")
            self.assertEqual(len(self.samples(recording, status=2, says="damaged names")), 1)


class Samples(PerfTest):
    def test_they_are_sorted_and_see_the_mappings_of_their_time(self):
        recording = Recording().sample(40, [0x150]).sample(20, [0x150]).sample(5, [0x150])
        recording.mmap(30, "/new", 0x140, 0x20).mmap(10, "/old", 0x100, 0x100, 0x1000)
        recording.sample(50, [0x13F, 0x141, 0x160, 0x161, 0x201, 0])
        last = [
            ("/old", 0x103F),
            ("/new", 0),
            ("/new", 0x1F),
            ("/old", 0x1060),
            ("", 0x200),
            ("", 0),
        ]
        wanted = [[("", 0x150)], [("/old", 0x1050)], [("/new", 0x10)], last]
        self.assertEqual(self.stacks(recording), wanted)

    def test_a_child_inherits_mappings_and_keeps_its_own(self):
        recording = Recording().mmap(1, "/shared", 0x100, 0x100).fork(2, 2, 2)
        recording.fork(0, 3, 3).fork(2, 4, 4, misc=1 << 13).mmap(3, "/own", 0x100, 0x10, pid=2)
        for pid in (1, 2, 3, 4):
            recording.sample(10 + pid, [0x101, 0x181], pid)
        paths = [[path for path, _ in stack] for stack in self.stacks(recording)]
        self.assertEqual(paths, [["/shared"] * 2, ["/own", "/shared"], ["", ""], ["", ""]])

    def test_the_kernel_its_modules_and_guests(self):
        module = KERNEL_START + 0x5000
        recording = Recording().mmap(0, "/fs.ko", module, 0x100, pid=-1, mode=p.KERNEL)
        recording.mmap(0, "[kernel.kallsyms]_text", KERNEL_START, 0, KERNEL_START, -1, p.KERNEL)
        recording.mmap(0, "[bpf]", 0, 2**64 - 1, pid=-1, mode=p.KERNEL).mmap(
            0, "/app", 0x100, 0x10
        )
        recording.mmap(0, "[guest]", KERNEL_START, 0x100, mode=p.GUEST_KERNEL).mmap(
            0, "/no", 0x100, 0
        )
        chain = [IN_KERNEL, KERNEL_START + 8, module + 5, 0x102, IN_USER, 0x102, p.IN_GUEST, 0x102]
        wanted = [("[kernel.kallsyms]", 8), ("/fs.ko", 4), ("", 0x101), ("/app", 1), ("", 0x101)]
        self.assertEqual(self.stacks(recording.sample(1, chain, mode=p.KERNEL)), [wanted])

    def test_without_a_chain_the_address_is_the_stack(self):
        self.assertEqual(self.stacks(Recording().sample(1, [IN_USER], ip=7)), [[("", 7)]])
        [bare] = self.samples(Recording(p.TIME).sample(1, mode=7))
        self.assertEqual(bare, (1, None, None, None, 0, [1], [], []))

    def test_build_ids(self):
        recording = Recording().build_id("/md5", BUILD_ID[:16], has_size=False)
        recording.build_id("/xx", BUILD_ID[:8], has_size=False).build_id("/sha", BUILD_ID, False)
        recording.build_id("/two", b"a").build_id("/two", b"b").build_id("/zero", b"", False)
        recording.build_id("/guest", b"g", mode=p.GUEST_KERNEL).build_id("/inline", b"\x01\x00")
        wanted = {
            "/md5": BUILD_ID[:16],
            "/xx": BUILD_ID[:8],
            "/sha": BUILD_ID,
            "/inline": b"\x02\x00",
        }
        wanted |= {"/two": b"", "/zero": b"", "/guest": b""}
        for n, path in enumerate(wanted):
            recording.mmap(1, path, 16 * n, 16, build_id=wanted[path] if path == "/inline" else b"")
            recording.sample(2, [16 * n])
        found = dict(stack[0] for stack in self.stacks(recording, key="build_id"))
        self.assertEqual(found, {path: build_id.hex() for path, build_id in wanted.items()})

    def test_each_event_has_a_total_on_each_cpu(self):
        fields = p.IDENTIFIER | p.TID | p.TIME | p.CPU
        recording = Recording(fields | p.PERIOD, kind=(0, 1)).event(fields, (4, 9), period=3)
        recording.event(fields | p.ADDR, (1, 2), period=1).record(
            78, recording.words(2, 101) + b"raw\0"
        )
        for time, (event, cpu) in enumerate([(0, 0), (1, 0), (0, 1), (0, 0), (1, 0), (2, 0)], 1):
            recording.sample(time, event=event, cpu=cpu)
        wanted = [(11, 10), ("raw", 3), (11, 10), (11, 20), ("raw", 6), (2, 1)]
        self.assertEqual([(*s.event, *s.counts) for s in self.samples(recording)], wanted)

    def test_names_without_ids_go_by_position(self):
        recording = Recording().names("cycles", has_ids=False).sample(1)
        self.assertEqual(self.samples(recording)[0].event, ["cycles"])

    def test_ids_may_be_declared_late_or_not_at_all(self):
        recording = Recording(p.USUAL | p.ID).event(p.USUAL | p.ID).names("a", "b")
        recording.sample(1, id=0).sample(2, id=55).record(32774, recording.words(2, 1, 55, 9, 56))
        found = self.samples(recording.sample(3, id=55), status=2, says="1 record.*undeclared")
        self.assertEqual([(s.time, *s.event) for s in found], [(1, "a"), (3, "b")])

    def test_a_group_is_one_sample_with_followers(self):
        fields, read = p.USUAL | p.ID | p.READ, 0b11111
        recording = Recording(fields, read=read).event(fields, read=read).names("lead", "member")
        for time, values in enumerate([(10, 3), (25, 4)], 1):
            recording.sample(time, read=[3, 0, 0, values[0], 100, 0, values[1], 101, 0, 1, 9, 0])
        found = [(s.event, s.counts) for s in self.samples(recording)]
        names = ["lead", "member", None]
        self.assertEqual(found, [(names, [10, 3, 1]), (names, [25, 4, 1])])

    def test_an_inherited_counter_is_read_for_each_thread(self):
        recording = Recording(p.USUAL | p.READ, read=0b10111, flags=(1, 18))
        for time, (tid, value) in enumerate([(1, 100), (2, 30), (1, 110), (2, 5)], 1):
            recording.sample(time, tid=tid, read=[value, 0, 0, 100, 0])
        self.assertEqual([s.counts for s in self.samples(recording)], [[100], [130], [140], [145]])

    def test_what_is_not_decoded_is_said_once(self):
        fields = p.USUAL | p.RAW | p.BRANCHES | p.REGS | p.STACK
        recording = Recording(fields, branch=1 << 17 | 1 << 19)
        rest = recording.pack("I4x", 4) + recording.words(1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 8, 0, 8)
        recording.sample(1, [5], rest=rest).sample(2, [6, p.DEFERRED, 7], rest=rest)
        recording.record(70, recording.words(1)).auxtrace(0, bytes(70000)).aux(3, 0, 8)
        self.assertEqual(self.stacks(recording, status=2), [[("", 5)], [("", 6)]])
        [line] = self.said.splitlines()
        for kind in ("DWARF", "tracepoint", "branch", "Intel PT", "deferred"):
            self.assertEqual(line.count(kind), 1, line)
        self.assertIn("undecoded", self.findings(recording, 2))

    def test_a_stack_that_simpleperf_has_unwound_is_whole(self):
        self.run_on(Recording(p.USUAL | p.REGS | p.STACK).sample(1, [5], rest=bytes(16)).file())

    def test_samples_with_no_time_get_none(self):
        recording = Recording(p.IP | p.TID, period=1).mmap(0, "/a", 0x1000, 0x1000).fork(0, 2, 2)
        recording.sample(0, pid=2).mmap(0, "/b", 0x1000, 0x1000, pid=2).sample(0, pid=2)
        found = self.samples(
            recording.switch(0, "in", 2), status=2, says="2 samples with no time.*-T"
        )
        self.assertEqual([(s.time, s.frames[0].path) for s in found], [(None, "/a"), (None, "/b")])

    def test_old_records_with_no_trailer_keep_their_place(self):
        recording = Recording(flags=()).mmap(0, "/a", 0, 16).sample(5, [1])
        recording.mmap(0, "/b", 0, 16).sample(6, [1])
        self.assertEqual(self.stacks(recording), [[("/a", 1)], [("/b", 1)]])

    def test_lost_records_are_counted_once(self):
        recording = Recording().sample(1).stamped(2, struct.pack("<QQ", 100, 5), 2, cpu=3)
        recording.stamped(13, struct.pack("<Q", 2), 3).stamped(13, struct.pack("<Q", 8), 0)
        recording.stamped(13, struct.pack("<Q", 99), 0, misc=1 << 15)
        trace = self.run_on(recording.file(), says="10 records lost while recording.*-m")
        self.assertEqual(notation.values(trace, 1, 66, 17), [5, 2, 3])
        self.assertEqual(self.findings(recording, 0), ["lost_samples"])

    def test_many_distinct_stacks_restart_the_interning(self):
        recording = Recording().mmap(1, "/app", 0, 2**40)
        for time in range(2, 1500):
            recording.sample(time, range(time << 12, (time << 12) + 400, 2))
        trace = self.run_on(recording.file())
        self.assertGreater(len(notation.values(trace, 1, 59, 12)), 1)
        last = p.samples(trace)[-1].frames
        self.assertEqual((last[0][:2], len(last)), (("/app", 1499 << 12), 200))


class Threads(PerfTest):
    def names_of(self, recording):
        trace = self.run_on(recording.file())
        threads = [dict(notation.fields(entry)) for entry in notation.values(trace, 1, 2, 2)]
        processes = zip(notation.values(trace, 1, 43, 1), notation.values(trace, 1, 43, 6))
        return [(t[3], t[1], t.get(2)) for t in threads], list(processes)

    def states(self, recording, **expected):
        names = {2: "runnable", 3: "running", 4: "sleeping", 7: "dead", 8: "destroyed"}
        found = []
        for packet in notation.packets(self.run_on(recording.file(), **expected)):
            for event in map(dict, map(notation.fields, notation.values(packet, 117))):
                found.append((p.last(packet, 8), event[3], event.get(1), names[event[4]]))
        return found

    def test_names_go_through_fork_and_exec(self):
        recording = Recording().comm(0, "sh").fork(1, 2, 2).comm(2, "app", 2, is_exec=True)
        recording.fork(3, 2, 3, 2).comm(4, "worker", 2, 3).fork(5, 2, 4, 2, 3).comm(6, "app", 2)
        threads = [(1, 1, b"sh"), (2, 2, b"sh"), (2, 2, b"app"), (2, 3, b"app"), (2, 3, b"worker")]
        processes = [(1, b"sh"), (2, b"sh"), (2, b"app")]
        self.assertEqual(self.names_of(recording), ([*threads, (2, 4, b"worker")], processes))

    def test_an_id_that_is_used_again_is_another_process(self):
        recording = Recording().comm(0, "sh").fork(1, 2, 2).fork(2, 2, 2).comm(3, "first", 2)
        recording.sample(4, pid=2).exit(5, 2).sample(6, pid=2)
        recording.fork(7, 2, 2).comm(8, "second", 2).sample(9, pid=2)
        self.assertEqual(self.states(recording), [(7, 2, None, "destroyed")])
        for name, times in [("first", [4, 6]), ("second", [9])]:
            rows = self.columns(recording.file(), "ts", f"--keep=process:{name}", kinds=["sample"])
            self.assertEqual(rows, [(time,) for time in times])

    def test_processes_are_forgotten_long_after_their_exits(self):
        recording = Recording().mmap(1, "/sh", 0, 16).comm(1, "sh").exit(2, 1, 5000).exit(2, 1)
        recording.comm(3, "sh", is_exec=True)
        for pid in range(2, 1200):
            recording.fork(2 * pid, pid, pid).exit(2 * pid + 1, pid)
        recording.sample(3000, [1], 1).sample(3001, [1], 2).sample(3002, [1], 1199).fork(3003, 2, 2)
        self.assertEqual(self.stacks(recording), [[("/sh", 1)], [("", 1)], [("/sh", 1)]])
        self.assertEqual(self.states(recording), [(3003, 2, None, "destroyed")])

    def test_a_summary_counts_each_process_s_samples(self):
        recording = program().comm(0, "other", 9).sample(4 * SECOND, pid=9)
        for option, wanted in [("-q", [2, 1]), ("--start=1s", [1, 1]), ("--keep=thread:8", [1])]:
            rows = self.json(recording, "--summary=json", option)["processes"]
            self.assertEqual(
                [(r["name"], r["events"]) for r in rows], [*zip(["app", "other"], wanted)]
            )

    def test_switches_of_one_program(self):
        recording = Recording().comm(0, "app").switch(10, "in", 1, 2).switch(20, "preempted", 1, 2)
        recording.switch(30, "in", 1, 3).switch(35, "in", 2).switch(40, "out", 2).exit(50, 1)
        wanted = [(10, 1, 2, "running"), (20, 1, 2, "runnable"), (30, 1, 3, "running")]
        wanted += [(35, 2, 0, "running"), (40, 2, 0, "sleeping"), (50, 1, 3, "dead")]
        self.assertEqual(self.states(recording.switch(60, "out", 1, 3)), wanted)
        [process] = self.json(recording, "--summary=json")["processes"]
        self.assertEqual((process["name"], process["cpu_ns"]), ("app", 35))

    def test_switches_of_a_whole_system(self):
        recording = Recording()
        for time, way, tid in [(1, "out", 0), (2, "in", 5), (4, "out", -1), (5, "in", -1)]:
            recording.switch(time, way, tid, pid=tid, is_wide=True)
        recording.exit(3, 5).switch(6, "out", -1, is_wide=True)
        self.assertEqual(self.states(recording), [(2, 5, 0, "running"), (4, 5, 0, "sleeping")])

    def test_lost_switches(self):
        recording = Recording().switch(1, "in", 1).switch(2, "in", 1, 1).switch(3, "in", 2, 1)
        wanted = [(1, 1, 0, "running"), (2, 1, 0, "sleeping"), (2, 1, 1, "running")]
        wanted += [(3, 2, 1, "running"), (4, 1, None, "sleeping")]
        self.assertEqual(self.states(recording.switch(4, "out", 1, 1)), wanted)

    def test_switches_with_no_cpu_get_stand_ins(self):
        recording = Recording(p.TID | p.TIME).switch(1, "in", 1).switch(2, "in", 2)
        recording.switch(3, "out", 1).switch(4, "in", 3)
        cpus = [
            cpu
            for _, _, cpu, _ in self.states(recording, says="4 switch.*made-up CPUs.*--sample-cpu")
        ]
        self.assertEqual(cpus, [1000, 1001, 1000, 1000])


class Clocks(PerfTest):
    def times(self, data, *arguments):
        return [time for time, in self.columns(data, "ts", *arguments)]

    def merged(self, *inputs, arguments=(), **expected):
        paths = [self.write(f"{n}.in", data) for n, data in enumerate(inputs)]
        lines = self.run_on(b"", "--list=jsonl", *arguments, *paths, **expected).splitlines()
        rows = [json.loads(line) for line in lines]
        return sorted(
            (r["ts"], r["kind"], r["machine"] or 0) for r in rows if r["kind"] != "packet"
        )

    def test_times_keep_their_numbers_on_every_clock(self):
        for clock, number in {None: 10, 0: 1, 1: 3, 4: 5, 5: 2, 6: 4, 7: 6, p.TAI: 1011}.items():
            self.assertEqual(self.json(program(clock=clock), "--check=json")["trace_clock"], number)
            self.assertEqual(self.times(program(clock=clock).file()), [2 * SECOND, 3 * SECOND])

    def test_clock_data_gives_the_wall_clock(self):
        for clock in (p.MONOTONIC, p.MONOTONIC_RAW, p.BOOTTIME, p.TAI):
            times = self.times(program(clock=clock).pipe(), "--clock=realtime")
            self.assertEqual(times, [WALL + SECOND, WALL + 2 * SECOND])

    def test_no_other_clock_is_guessed(self):
        self.run_on(program().file(), "--clock=boottime", status=1, says="monotonic, realtime")
        self.run_on(program(clock=None).file(), "--clock=realtime", status=1, says="are: perf")

    def test_the_placeholder_links_boottime_and_never_moves(self):
        trace = self.run_on(program().file(), "--shift=-0.5s")
        readings = [dict(notation.fields(r)) for r in notation.values(trace, 1, 6, 1)]
        self.assertEqual(readings[2:], [{1: 6}, {1: 0x6E6EFFFF}, {1: 0x6E6EFFFF}, {1: 3}])

    def test_windows_and_selections(self):
        data = program().file()
        self.assertEqual(self.times(data, "--shift=1s"), [3 * SECOND, 4 * SECOND])
        for option in ("--start=0.5s", "--keep=thread:8", "--drop=thread:app"):
            self.assertEqual(self.times(data, option), [3 * SECOND], option)
            self.assertEqual(self.samples(data, option)[-1], self.samples(data)[-1], option)

    def test_it_shares_a_machine_with_a_trace_of_its_boot(self):
        app = (
            BOOT.replace("6{", "6{2:3 ") + "10:1 60{1:5 4{1:7 2:7}}\n8:2500000000 10:1 11{9:3 11:5}"
        )
        kinds = [(2 * SECOND, "sample", 0), (2500000000, "instant", 0), (3 * SECOND, "sample", 0)]
        self.assertEqual(self.merged(app, program().file()), kinds)
        self.assertEqual(self.merged(program().pipe(), app), kinds)
        on_boottime = BOOT + "8:6500000000 10:1 11{9:3}"
        on_wall = [(WALL - SECOND + time, kind, 0) for time, kind, _ in kinds]
        self.assertEqual(self.merged(on_boottime, program().file()), on_wall)

    def test_the_raw_clock_may_have_drifted_within_a_boot(self):
        for drift, machine in [(4 * 10**6, 0), (6 * 10**6, 1)]:
            later = Recording(clock=p.MONOTONIC_RAW).sample(12 * SECOND)
            later.clock_data(p.MONOTONIC_RAW, 11 * SECOND, WALL + 10 * SECOND + drift)
            rows = self.merged(program(clock=p.MONOTONIC_RAW).file(), later.file())
            self.assertEqual(rows[-1][2], machine)

    def test_its_switches_do_not_share_cpus_with_ftrace(self):
        system = BOOT + '10:2 1{1:0 2{1:6000000000 2:1 3{2:"x"}}}'
        reused = program().fork(5, 9, 9).exit(6, 9).fork(7, 9, 9)
        self.assertEqual({m for _, _, m in self.merged(system, reused.file())}, {0})
        rows = self.merged(system, program().switch(5, "in", 7).file())
        self.assertEqual({m for _, kind, m in rows if kind == "sample"}, {1})

    @unittest.skipIf(EMULATOR, "a static build reads no archives")
    def test_a_manifest_ties_a_profile_with_no_wall_clock(self):
        self.write("system", BOOT + "8:6500000000 10:1 11{9:3}")
        self.write("profile", Recording().sample(2 * SECOND).file())
        files = [{"path": path, "machine": {"name": "phone"}} for path in ("system", "profile")]
        self.write("m", json.dumps({"perfetto_manifest": {"version": 1, "files": files}}).encode())
        tar = subprocess.check_output(["tar", "-c", "m", "system", "profile"], cwd=self.folder)
        self.assertEqual(self.merged(tar), [(2 * SECOND, "sample", 0), (2500000000, "instant", 0)])

    def test_the_default_clock_is_tied_to_nothing(self):
        inputs = program().file(), program(clock=None).file()
        self.merged(*inputs, status=1, says=r"1\.in: .*-k mono.*--align")
        self.assertEqual(len(self.merged(*inputs, arguments=["--align=start"])), 4)


class Simpleperf(PerfTest):
    def file(self, recording, text):
        entry = notation.message(text)
        return recording.feature(132, struct.pack("<I", len(entry)) + entry)

    def test_embedded_symbols(self):
        recording, module = Recording(), KERNEL_START + 0x1000
        symbols = '4{1:8448 2:16 3:"later"} 4{1:8192 2:16 3:"%s"}'
        self.file(recording, '1:"/lib.so" 2:2 3:8192 6{1:4096} ' + symbols % "native")
        self.file(recording, '1:"/app.dex" 2:3 3:99 ' + symbols % "java")
        self.file(recording, '1:"/jit" 2:2 3:99 ' + symbols % "compiled")
        self.file(recording, '1:"/fs.ko" 2:1 3:8192 7{1:32} ' + symbols % "module")
        self.file(
            recording, f'1:"[kernel.kallsyms]" 4{{1:{module + 64} 2:8 3:"kernel"}} 4{{1:1 2:1}}'
        )
        recording.mmap(1, "/lib.so", 0x70000, 0x1000, 4096).mmap(1, "/app.dex", 0x80000, 16, 8192)
        recording.mmap(1, "/jit", 8192, 16, 77, prot=0x4005)
        recording.mmap(1, "/fs.ko", module, 256, 5, mode=p.KERNEL)
        chain = [
            0x70000,
            0x7000F,
            0x70010,
            0x70100,
            0x80000,
            8192,
            IN_KERNEL,
            module + 32,
            module + 64,
        ]
        wanted = ["native", "native", "", "later", "java", "compiled", "module", "kernel"]
        self.assertEqual(self.function_names(recording.sample(2, chain)), wanted)

    def test_the_older_list_of_symbols(self):
        recording = Recording()
        for path, offset in [(b"/old", b""), (b"/new", struct.pack("<Q", 0x1000))]:
            entry = path + struct.pack("<xIQIQI", 2, 0x5000, 1, 0x5010, 8) + path + b"\0" + offset
            recording.feature(128, struct.pack("<I", len(entry)) + entry)
        recording.mmap(1, "/old", 0x100, 0x100, 0x777).mmap(1, "/new", 0x200, 0x100, 0x1010)
        self.assertEqual(self.function_names(recording.sample(2, [0x110, 0x200])), ["/old", "/new"])

    def test_facts_and_first_records(self):
        losses = "sample_record_count=9,kernelspace_lost_records=1,userspace_lost_samples=12"
        recording = Recording().simpleperf_facts(event_type_info="a,1,0\nb,2,3", record_stat=losses)
        recording.feature(134, Recording().mmap(0, "/first", 0, 16).records[0])
        [sample] = self.samples(recording.sample(1, [1]), says="13 records lost")
        self.assertEqual((sample.event, sample.frames[0].path), (["a"], "/first"))


def frame(*parts, flags=0):
    return bytes(parts).ljust(15, b"\0") + bytes([flags])


def source(trace_id):
    return trace_id << 1 | 1


class Etm(PerfTest):
    REGISTERS = [0x840, 0x10, 0x28000EA1, 0x4100F422, 0x20001088, 3, 0x8C]

    def recording(self, version=1):
        second = [0x40, 0x12, 0x28000E31, *self.REGISTERS[3:]]
        return Recording().etm_info([(p.ETMV4, 0, self.REGISTERS), (p.ETMV4, 1, second)], version)

    def slices(self, recording, *arguments, **expected):
        lines = self.run_on(recording.file(), "--slices=jsonl", *arguments, **expected).splitlines()
        return sorted((json.loads(line) for line in lines), key=lambda s: (s["ts"], s["track"]))

    def chunks(self, recording, **expected):
        found = [s for s in self.slices(recording, **expected) if s["name"] == "ETM chunk"]
        return [(s["ts"], s["track"][-1], s["args"]["size"]) for s in found]

    def test_sessions_and_their_chunks(self):
        recording = self.recording().itrace_start(10).aux(20, 0, 16).aux(30, 16, 32)
        recording.itrace_start(30).aux(30, 48, 0).itrace_start(40).aux(50, 48, 5, 0x100)
        recording.auxtrace(0, frame(source(0x10)) * 3 + bytes(8))
        found = [
            (s["ts"], s["dur"], s["depth"], s["name"], s["args"].get("size"))
            for s in self.slices(recording)
        ]
        sessions = [(10, 20), (30, 0), (40, 10)]
        wanted = [(*times, 0, "ETM session", None) for times in sessions]
        wanted += [(time, 0, 1, "ETM chunk", size) for time, size in [(20, 14), (30, 28), (50, 5)]]
        self.assertCountEqual(found, wanted)

    def test_configurations(self):
        keys = "cpu cs_trace_id core_profile arch_version major_version minor_version"
        keys += " max_speculation_depth bool_flags"
        wanted = [[0, 16, "CORTEX_A", "AA64", 4, 2, 3, 3], [1, 18, "CORTEX_A", "V8", 4, 2, 3, 0]]
        for version in (0, 1, 2):
            found = self.slices(self.recording(version).itrace_start(1).itrace_start(2, cpu=1))
            self.assertEqual(
                [s["args"] for s in found], [dict(zip(keys.split(), w)) for w in wanted]
            )
        recording = Recording().etm_info([(p.ETE, 4, [*self.REGISTERS, 0x47715A13, 1])])
        recording.itrace_start(1, cpu=4).stamped(21, recording.words(0x105), 1, cpu=4)
        ete, unknown = self.slices(recording.itrace_start(2, cpu=5))
        self.assertEqual(list(ete["args"].values()), [4, 5, "CORTEX_A", "AA64", 5, 1, 3, 3])
        self.assertEqual((unknown["track"], unknown["args"]), ("ETM CPU 5", {"cpu": 5}))

    def test_frames_are_split_by_trace_id(self):
        data = frame(2, 2, source(0x10), 2, 2, 2, source(0x12), 2, 2, 2, source(0), flags=0b1000)
        data += frame(source(0x12)) + b"\xff\xff\xff\x7f" * 4 + frame() + frame(source(0x7D))
        recording = self.recording().itrace_start(1, cpu=1).auxtrace(0, data).aux(9, 0, len(data))
        self.assertEqual(self.chunks(recording), [(9, "0", 4), (9, "1", 16)])
        self.assertEqual(self.slices(recording)[0]["dur"], 8)

    def test_long_ranges_and_several_copies(self):
        data = frame(source(0x10)) * 5000
        recording = self.recording().auxtrace(len(data) + 8, data).auxtrace(0, bytes(8) + data)
        recording.aux(1, 8, len(data) + 16).aux(2, 2 * len(data) + 8, len(data) - 16, flags=2)
        self.assertEqual(self.chunks(recording), [(1, "0", 70000), (1, "0", 14), (2, "0", 69986)])

    def test_simpleperf_compresses_the_data_too(self):
        recording = self.recording().aux(1, 0, 160000).compress()
        recording.auxtrace(0, notation.compress("zstd", frame(source(0x10)) * 10000))
        self.assertEqual(self.chunks(recording), [(1, "0", 140000)])

    def test_truncated_or_missing_data_is_a_finding(self):
        data = frame(source(0x10))
        for says, recording in [
            ("overflowed", self.recording().aux(1, 0, 16, flags=1).auxtrace(0, data)),
            ("lacks bytes", self.recording().aux(1, 0, 32).auxtrace(0, data)),
            ("lacks bytes", self.recording().aux(1, 0, 32).auxtrace(16, data)),
            ("no CPU's", self.recording().aux(1, 0, 32).auxtrace(0, data + frame(source(3)))),
        ]:
            self.assertEqual(self.chunks(recording, status=2, says=says), [(1, "0", 14)])
            self.assertIn("etm_data_lost", self.findings(recording, 2))

    def test_other_kinds_are_not_decoded(self):
        older = (
            Recording().etm_info([(p.ETMV3, 0, [0] * 4)], 0).itrace_start(1).auxtrace(0, bytes(8))
        )
        self.assertEqual(self.slices(older, status=2, says="other AUX data"), [])
        by_thread = self.recording().itrace_start(1, cpu=-1).auxtrace(0, bytes(8), cpu=-1)
        self.assertEqual(
            self.slices(by_thread, status=2, says="2 records.*ETM data with no CPU"), []
        )


@unittest.skipIf(EMULATOR, "a static build has no libelf")
class Binaries(PerfTest):
    """The program is only data, in any CPU's assembly."""

    SOURCE = """.text
        .globl _start, __alias, _text
        .type _start, %function; .type __alias, %function; .type helper, %function
        _text: __alias: _start: .skip 8
        inner_label: .skip 8
        .size _start, 16; .size __alias, 16
        .skip 16
        helper: .skip 16
        .size helper, 16
        label: .skip 16
        .data
        datum: .skip 16
    """
    PLACES = [0, 12, 16, 32, 48, 64]
    NAMES = ["_start", "_start", "", "helper", "label", ""]

    def setUp(self):
        super().setUp()
        self.write("app.s", self.SOURCE.encode())
        (self.folder / "bin/deep").mkdir(parents=True)
        link = f"-Wl,--build-id=0x{BUILD_ID.hex()},-Ttext-segment=0x400000"
        self.tool("cc", "-nostdlib", "-static", link, "app.s", "-o", "app")
        image = (self.folder / "app").read_bytes()
        self.start = struct.unpack_from("<Q", image, 24)[0] - 0x400000
        self.size = len(image)

    def tool(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def recording(self, build_id=BUILD_ID):
        offset = self.start // 4096 * 4096
        recording = Recording().mmap(
            1, str(self.folder / "app"), 0x70000, 4096, offset, build_id=build_id
        )
        for place in self.PLACES:
            recording.sample(2, [0x70000 + self.start - offset + place])
        return recording

    def test_names_sizes_and_load_biases(self):
        self.tool("cp", "app", "bin/deep/renamed")
        self.tool("cp", "app.s", "bin")
        self.tool("mkfifo", "bin/pipe")
        self.tool("ln", "-s", "..", "bin/deep/loop")
        self.assertEqual(self.function_names(self.recording(), "--binaries=bin"), self.NAMES)
        recording = self.recording().mmap(1, "/other", 0, 16, build_id=b"\x01")
        rows = self.json(recording, "--summary=json", "--binaries=bin")["binaries"]
        wanted = [[str(self.folder / "app"), BUILD_ID.hex(), self.size, 0x400000]]
        self.assertEqual(
            [list(row.values()) for row in rows], [*wanted, ["/other", "01", None, None]]
        )
        text = self.run_on(recording.file(), "--summary", "--binaries=bin").decode()
        self.assertRegex(text, f"kB +0x400000 +{BUILD_ID.hex()} .*\n +- +- +01 +/other")

    def test_debug_files_alone_or_beside_stripped_ones(self):
        self.tool("objcopy", "--only-keep-debug", "app", "debug")
        self.tool("ln", "-s", "../debug", "bin/link")
        self.assertEqual(self.function_names(self.recording(), "--binaries=bin"), self.NAMES)
        self.tool("strip", "app", "-o", "stripped")
        self.assertEqual(set(self.function_names(self.recording(), "--binaries=stripped")), {""})
        both = "--binaries=stripped", "--binaries=bin"
        self.assertEqual(self.function_names(self.recording(), *both), self.NAMES)
        [row] = self.json(self.recording(), "--summary=json", *both)["binaries"]
        self.assertEqual(row["size"], (self.folder / "stripped").stat().st_size)

    def test_a_kernel_at_a_random_address(self):
        for anchor, names in [("_text", self.NAMES), ("missing", [""] * 6), ("", [""] * 6)]:
            recording = Recording().build_id("[kernel.kallsyms]", BUILD_ID, mode=p.KERNEL)
            recording.mmap(
                0, f"[kernel.kallsyms]{anchor}", KERNEL_START, 99, KERNEL_START, -1, p.KERNEL
            )
            for place in self.PLACES:
                recording.sample(2, [KERNEL_START + place], mode=p.KERNEL)
            self.assertEqual(self.function_names(recording, "--binaries=."), names)

    def test_only_the_build_id_counts_and_never_the_path(self):
        self.assertEqual(set(self.function_names(self.recording(), "--binaries=bin")), {""})
        self.assertEqual(set(self.function_names(self.recording(b"other"), "--binaries=.")), {""})
        self.assertEqual(set(self.function_names(self.recording(b""), "--binaries=.")), {""})
        self.assertRegex(self.said, "no build ids.*--buildid-mmap")

    def test_in_a_merge(self):
        path = self.write("perf.data", self.recording().file())
        self.assertEqual(
            self.function_names(b"", "--binaries=.", "--align=none", path, path), self.NAMES * 2
        )

    def test_damaged_files_name_nothing(self):
        image = (self.folder / "app").read_bytes()
        for size in (20, 100, 400, len(image) - 100):
            self.write(f"bin/{size}", image[:size])
        self.assertEqual(set(self.function_names(self.recording(), "--binaries=bin")), {""})

    def test_a_missing_directory(self):
        self.run_on(b"", "--binaries=none", status=1, says="--binaries: none: No such file")
