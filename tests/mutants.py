"""Plants one bug at a time in a copy of the source, and requires a fuzz oracle to catch it."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The file, the right text, the wrong text, and the target that must notice.
MUTANTS = [
    ("clock/convert.c", "middle, column) <= ns", "middle, column) < ns", "converter"),
    ("clock/snapshots.c", "if (series->shared)", "if (false)", "converter"),
    ("clock/routes.c", "link < clock->link", "link > clock->link", "converter"),
    ("timeline/placing.h", "nc_path_update(cached, &path);", "", "times"),
    ("timeline/admit.c", "nc_has_had_gap(clocks, entry->clock)", "false", "times"),
    ("timeline/learning.c", "fix(draft, fixed_end, field->end, 0x80);", ";", "scanner"),
    ("rewrite/steady.c", "nc_add_wrapping(*sum, mover->steady->offset)", "*sum", "times"),
    ("rewrite/legacy.c", "if (missing != 0)", "if (false)", "list"),
    (
        "rewrite/mover.c",
        "return nc_subtract_wrapping(ns, mover->sync.offset);",
        "return ns;",
        "filter",
    ),
    ("rewrite/legacy.c", "written->moved_us = move_us;", "written->moved_us = 0;", "shift"),
    ("timeline/future.c", "return awaits_sync || awaits_own ?", "return false ?", "times"),
    ("rewrite/machines.c", "if (syncs_output_clock(timeline, packet))", "if (false)", "filter"),
    (
        "payloads/sdk/write.c",
        "delta->after.whole, written->whole",
        "delta->after.whole, delta->before.whole",
        "cut",
    ),
    (
        "model/stack.h",
        "now->time - match->begin.time;",
        "now->time - match->begin.time + 1;",
        "slices",
    ),
    ("model/tapes.c", "tape->time = time;", "", "slices"),
    ("merge/relabel.c", "word ^ layout->salts[i]", "word", "merge"),
    ("merge/relabel.c", "fresh = ++self->last_spare_sequence;", "break;", "merge"),
    ("merge/merge.c", "event->ts + event->duration_ns", "event->ts", "merge"),
    ("formats/perf/profile.c", "profile->round_end - STRAGGLING", "profile->times.last", "perf"),
    ("formats/perf/spaces.c", "node->owners == 1", "node->owners >= 1", "perf"),
    ("formats/perf/tasks.c", "memory->version = ++tasks->versions;", "", "perf"),
    ("formats/perf/deframer.c", "? deframer->id : id]", "? id : deframer->id]", "perf"),
    ("cut/plan.c", "carry_begin(plan, slice, piece);", "", "selection"),
    ("query/selection.c", "add_verdict(selection, slice->end.serial, ruled);", ";", "selection"),
    ("cut/tangles.c", "spoiler = noted;", ";", "selection"),
    (
        "query/selection.c",
        "slice->duration >= selection",
        "slice->duration > selection",
        "selection",
    ),
    ("formats/json/number.h", "next_digit >= 5", "next_digit > 5", "json"),
    ("formats/json/writer.c", "end <= state->ends", "end > 0 || end <= state->ends", "json"),
    ("formats/json/records.c", "if (!record->lasts)", "if (true)", "json"),
    ("formats/json/scan.c", "+ low - LOW_SURROGATES", "", "json_scanner"),
]


def survives(copy: Path, target: str) -> bool:
    subprocess.run(
        ["make", "-s", "-j4", "-C", copy, "CFLAGS=-O1 -w", f"build/replay/{target}"], check=True
    )
    return not subprocess.run(
        [copy / "build/replay" / target, "300"], capture_output=True
    ).returncode


def main() -> int:
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".git"))
        for name, right, wrong, target in MUTANTS:
            path = copy / "src" / name
            original = path.read_text()
            if right not in original or not survives(copy, target):
                sys.exit(
                    f"{name} no longer has '{right}', or the {target} target fails without a bug"
                )
            path.write_text(original.replace(right, wrong, 1))
            is_missed = survives(copy, target)
            path.write_text(original)
            print(
                f"{'MISSED' if is_missed else 'caught'} by {target}: {name}: {right} -> {wrong or 'nothing'}"
            )
            missed += is_missed
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
