"""Has the engines work, with the GIL released."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import Any

from ._messages import Progress, reporter, tell

_changed = threading.Condition()
_working: set[int] = set()
_is_exiting = threading.Event()


@atexit.register
def _stop_other_threads() -> None:
    """Python would end a daemon thread as it takes the GIL back, in the midst of the engines' code."""
    _is_exiting.set()
    with _changed:
        _changed.wait_for(lambda: not _working)


def _leave_if_exiting() -> None:
    if _is_exiting.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


class Running:
    """One of the extension's calls, with all that it has said."""

    def __init__(self, call: Any, progress: Progress) -> None:
        self.call = call
        self.messages: list[str] = []
        self._progress = progress
        self._report = reporter(progress)

    def run(self, texts: dict[str, list[str]], *, keeps_result: bool = False, earlier: Any = None) -> None:
        for name, values in texts.items():
            self.call.set(name, [os.fsencode(value) for value in values])
        self.perform(lambda call: call.run(keeps_result, earlier))

    def perform[T](self, work: Callable[[Any], T]) -> T:
        def report(stage: str, fraction: float) -> None:
            _leave_if_exiting()
            self._report(stage, fraction)

        with _changed:
            _leave_if_exiting()
            _working.add(id(self))
        self.call.progress = report
        try:
            return work(self.call)
        finally:
            self.call.progress = None
            with _changed:
                _working.remove(id(self))
                _changed.notify_all()
            self.messages += tell(self.call.take_messages(), self._progress)
