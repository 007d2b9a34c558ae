"""Runs a command."""

import json
import os
from typing import Any

from . import _core
from ._arguments import Arguments
from ._data import data_of
from ._messages import reporter, tell
from ._results import RESULTS, Result
from ._table import COMMANDS


def run(call: Any, texts: dict[str, list[str]], *, keeps_result: bool = False, earlier: Any = None) -> list[str]:
    """Set a call's options and run it. It returns what that has said."""
    for name, values in texts.items():
        call.set(name, [os.fsencode(value) for value in values])
    try:
        call.run(keeps_result, earlier)
    finally:
        messages = tell(call.take_messages())
    return messages


def invoke(name: str, source: Any, keywords: dict[str, Any]) -> Any:
    command = COMMANDS[name]
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    call = _core.Call(name, reporter(given.pop("progress", True)))
    files = {keyword: value for keyword, value in given.items() if command.keywords[keyword].is_output}
    lacks_output = "output" in command.keywords and command.keywords["output"].is_required and "output" not in files
    if lacks_output and not command.gives:
        raise TypeError(f"{name}() needs an `output`.")
    keeps_result = bool(command.gives) and (lacks_output or not files)
    arguments = Arguments(command, source, {k: v for k, v in given.items() if not (keeps_result and k in files)})
    is_fit = isinstance(source, Result) and source._kind == "model" and source._is_kept
    messages = run(call, arguments.texts, keeps_result=keeps_result, earlier=source._call if is_fit else None)
    if name == "read":
        return data_of(call.take_read())
    if not command.gives:
        return json.loads(call.report()) or None
    result = RESULTS[name](command, call, messages, arguments, is_kept=keeps_result)
    if keeps_result and files:
        result.save(force=given.get("force", False), **files)
    return result
