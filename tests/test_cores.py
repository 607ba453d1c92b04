"""A second core changes nothing but the speed, and compressed input is decompressed once."""

import gzip
import itertools
import os
import random
import re
import resource
import select
import subprocess
import time
import zlib

import notation
from harness import BOOT, COMMAND, Test, generated, native_only, times

WAITS = notation.trace("8:5 58:200 10:900 11{9:3}")
LATE = notation.trace("6{1{1:6 2:1000} 1{1:200 2:0}} 10:900")


def one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def contained(*parts):
    packed = (zlib.compress(part, 1) for part in parts)
    return b"".join(notation.trace(f"50:<{each.hex()}>") for each in packed)


class Cores(Test):
    def outcome(self, *arguments, **options):
        """Standard output is a file, which is written behind the main thread's back."""
        with open(self.folder / "out", "wb") as out:
            done = subprocess.run(
                [*COMMAND, *arguments],
                stdout=out,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                **options,
            )
        return done.returncode, done.stderr, (self.folder / "out").read_bytes()

    def forms(self):
        plain, containers = generated("sdk", 3_000_000), generated("compressed", 1_000_000)
        yield containers
        yield gzip.compress(containers, 1)
        yield gzip.compress(WAITS + plain + LATE, 1)
        yield notation.compress("zstd", plain)

    def test_any_number_of_cores_gives_the_same(self):
        chance = random.Random(1)
        for sound in self.forms():
            damaged = bytearray(sound)
            damaged[len(sound) * 2 // 3] ^= 1 + chance.randrange(255)
            for data, options in [
                (sound, []),
                (sound, ["--start=1ms"]),
                (sound, ["--slices"]),
                (sound[:-999], []),
                (damaged, []),
                (damaged, ["--salvage"]),
            ]:
                self.write("in", data)
                expected = self.outcome("in", *options, preexec_fn=one_core)
                self.assertTrue(self.outcome("in", *options) == expected, expected[:2])
                status, said, output = self.outcome(*options, input=data)
                self.assertTrue(
                    (status, said.replace(b"standard input", b"in"), output) == expected
                )

    def test_a_file_is_written_as_a_pipe_is(self):
        large = notation.trace(f'8:7 10:99 900:"{"x" * 700_000}"')
        trace = generated("chrome", 3_000_000) + large + generated("ftrace", 2_000_000)
        self.run_on(trace, "-oout")
        self.assertTrue((self.folder / "out").read_bytes() == self.run_on(trace))

    @native_only
    def test_a_write_that_fails_late_is_all_that_is_said(self):
        trace = generated("sdk", 3_000_000)
        limit = len(self.run_on(trace)) - 9
        for tail, options in itertools.product((b"\7", b"\x0a\x05"), ([], ["-ofile"])):
            status, said, _ = self.outcome(
                *options,
                input=trace + tail,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
            )
            self.assertEqual((status, self.names()), (1, ["out"]))
            self.assertRegex(said, rb"\Anormclock: [a-z ]+: File too large\n\Z")

    @native_only
    def test_scratch_space_that_fills_up(self):
        self.write("in", gzip.compress(generated("sdk", 8_000_000), 1))
        self.run_on(
            b"",
            "in",
            "--start=1ms",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20)),
            status=1,
            says=r"\Anormclock: a temporary file .* too large.*\n\Z",
        )

    def test_a_live_pipe_is_followed_at_once_into_a_file(self):
        first, last = generated("sdk", 3_000_000), notation.trace("8:7 10:99 11{9:3}")
        packer = zlib.compressobj(1, wbits=31)
        for pack in (
            bytes,
            contained,
            lambda part: packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH),
        ):
            with open(self.folder / "out", "wb") as out, subprocess.Popen(
                [*COMMAND, "-q"], stdin=subprocess.PIPE, stdout=out
            ) as process:
                for part, so_far in (first, first), (last, first + last):
                    process.stdin.write(pack(part))
                    process.stdin.flush()
                    expected, deadline = self.run_on(so_far), time.time() + 60
                    while os.fstat(out.fileno()).st_size < len(expected) and time.time() < deadline:
                        time.sleep(0.01)
                    self.assertTrue((self.folder / "out").read_bytes() == expected)

    def test_a_cut_never_returns_to_a_compressed_file(self):
        trace = generated("chrome", 6_000_000)
        file = self.write("in", gzip.compress(trace, 1))
        with subprocess.Popen([*COMMAND, file, "--start=0s"], stdout=subprocess.PIPE) as process:
            self.assertTrue(select.select([process.stdout], [], [], 60)[0])
            os.truncate(file, 0)
            self.assertTrue(process.stdout.read() == self.run_on(trace, "--start=0s"))
        self.assertEqual(process.returncode, 0)

    def test_a_cut_of_containers_that_looks_ahead(self):
        parts = [notation.trace(BOOT) + WAITS, *[generated("sdk", 900_000)] * 4, LATE, WAITS]
        self.assertTrue(
            self.run_on(contained(*parts), "--start=0s")
            == self.run_on(b"".join(parts), "--start=0s")
        )

    def test_a_gzip_file_that_is_cut_gives_all_that_zlib_can_decode(self):
        file = gzip.compress(generated("sdk", 200_000))
        for size in range(9000, 9060):
            plain = zlib.decompressobj(31).decompress(file[:size])
            self.run_on(file[:size], "-v", status=2)
            left, whole = re.search(
                r"(?s)(?:(\d+) bytes? left.*)? (\d+) bytes in", self.said
            ).groups()
            self.assertEqual(int(whole) + int(left or 0), len(plain))

    def test_a_gzip_header_with_every_field_a_byte_at_a_time(self):
        trace = notation.trace("8:7 10:99 11{9:3}")
        header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\3\0abcname\0comment\0"
        file = header + zlib.crc32(header).to_bytes(4, "little")[:2] + gzip.compress(trace)[10:]
        with subprocess.Popen(
            COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as process:
            for byte in file:
                process.stdin.write(bytes([byte]))
                time.sleep(0.003)
            self.assertEqual((times(process.communicate()[0]), process.returncode), ([7], 0))
