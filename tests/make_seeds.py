"""Writes the fuzzers' seeds from their readable sources: make_seeds.py FOLDER"""

import random
import sys
from pathlib import Path

import notation

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = bytes(8)
AS_IT_IS, GENERATED, WHOLE_JSON = b"\0", b"\1", b"\2"


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in [*ROOT.glob("tests/cases/*.trace"), *ROOT.glob("corpus/*.trace")]:
        trace = notation.trace(source.read_text())
        (folder / source.stem).write_bytes(SETTINGS + AS_IT_IS + trace)
    for source in ROOT.glob("corpus/*.json"):
        (folder / source.name).write_bytes(SETTINGS + WHOLE_JSON + source.read_bytes())
    for seed in range(4):
        choices = random.Random(seed).randbytes(200 << seed)
        (folder / f"generated-{seed}").write_bytes(SETTINGS + GENERATED + choices)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
