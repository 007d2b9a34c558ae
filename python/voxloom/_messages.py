"""The engines' errors, warnings, notes and progress, in Python's terms."""

import keyword
import re
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

Progress = Callable[[str, float], object] | bool

_OPTION = re.compile(r"(?<![^\s(])--(no-)?([a-z][a-z0-9]*(?:-[a-z0-9]+)*)")
_LENT = re.compile(r"/proc/self/arrays/\d+/([^/]*?)\.(?:array|trx|swc|nii|csv|txt)")


def keyword_of(option: str) -> str:
    name = option.replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def in_python_terms(text: str) -> str:
    """A command's message, with keywords for its options and names for the data that stood in for files."""
    text = _OPTION.sub(lambda found: f"`{keyword_of(found[2])}{'=False' if found[1] else ''}`", text)
    return _LENT.sub(r"`\1`", text)


class InputError(ValueError):
    """An input or a keyword that can be put right. The command exits with status 2 on it."""

    def __init__(self, text: str) -> None:
        super().__init__(in_python_terms(text))


class DeviceError(RuntimeError):
    """The GPU has failed. The same call may succeed with device="cpu"."""

    def __init__(self, text: str) -> None:
        super().__init__(in_python_terms(text))


class VoxloomWarning(UserWarning):
    """What a command would print as a warning."""


def tell(messages: list[str], progress: Progress) -> list[str]:
    """Warn of the warnings, print the other messages along with the progress, and return them all."""
    texts = [in_python_terms(message) for message in messages]
    for text in texts:
        if text.startswith("Warning: "):
            own = (str(Path(__file__).parent),)
            warnings.warn(text.removeprefix("Warning: "), VoxloomWarning, skip_file_prefixes=own, stacklevel=2)
        elif progress is True:
            print(text, file=sys.stderr)
    return texts


def reporter(progress: Progress) -> Callable[[str, float], object]:
    """The function itself; or for True, one that prints to standard error every two seconds."""
    if callable(progress):
        return progress
    if not isinstance(progress, bool):
        raise TypeError(f"`progress` must be True, False or a function, not {type(progress).__name__}.")
    latest: float | None = None

    def report(stage: str, fraction: float) -> None:
        nonlocal latest
        latest = latest or time.monotonic()
        if progress and time.monotonic() - latest > 2:
            latest = time.monotonic()
            print(f"{stage}: {fraction:.0%}", file=sys.stderr)

    return report
