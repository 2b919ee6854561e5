"""What a run says on standard error: notes, and on a terminal progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(title: str, items: Iterable[Any] | None = None, total: int | None = None) -> Any:
    return tqdm(items, desc=title, total=total, leave=False, disable=None)


def printable(text: str) -> str:
    """Text from data, made harmless to a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def note(text: str) -> None:
    tqdm.write(printable(text), file=sys.stderr)
