"""A suite's seed. It lies with the labels, because it would give their answers away."""

import secrets
from pathlib import Path

from crosscause.cases.suite import LABELS
from crosscause.errors import InputError
from crosscause.files import write_atomically

SEED_FILE = Path(LABELS, "seed.txt")


def seed_of(folder: Path) -> int:
    """The seed with which the suite in `folder` was last forged, or else a new secret one."""
    path = folder / SEED_FILE
    if not path.is_file():
        return secrets.randbits(63)
    try:
        return int(path.read_text(encoding="utf-8-sig"))
    except ValueError:
        raise InputError(f"{path}: does not hold a whole number. Correct it, or give --seed.") from None


def save_seed(folder: Path, seed: int) -> None:
    write_atomically(folder / SEED_FILE, f"{seed}\n")
