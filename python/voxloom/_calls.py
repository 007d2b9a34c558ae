"""Runs a command."""

import json
import os
from typing import Any

from . import _core
from ._arguments import Arguments, is_path
from ._data import data_of
from ._results import NETWORK_ENDINGS, RESULTS, Result
from ._running import Running
from ._table import COMMANDS


def invoke(name: str, source: Any, keywords: dict[str, Any]) -> Any:
    if name == "read" and is_path(source) and os.fsdecode(source).lower().endswith(NETWORK_ENDINGS):
        return invoke("measure", source, keywords).network
    command = COMMANDS[name]
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    running = Running(_core.Call(name), given.pop("progress", True))
    files = {keyword: value for keyword, value in given.items() if command.keywords[keyword].is_output}
    for keyword, file in files.items():
        if not is_path(file):
            raise TypeError(f"`{keyword}` must be a path, not {type(file).__name__}.")
    lacks_output = "output" in command.keywords and command.keywords["output"].is_required and "output" not in files
    if lacks_output and not command.gives:
        raise TypeError(f"{name}() needs an `output`.")
    keeps_result = bool(command.gives) and (lacks_output or not files)
    arguments = Arguments(command, source, {k: v for k, v in given.items() if not (keeps_result and k in files)})
    fit = source._running if isinstance(source, Result) and source._kind == "model" and source._is_kept else None
    running.run(arguments.texts, keeps_result=keeps_result, earlier=fit and fit.call)
    if name == "read":
        return data_of(running.call.take_read())
    if not command.gives:
        return json.loads(running.call.report()) or None
    result = RESULTS[name](command, running, arguments, is_kept=keeps_result)
    if keeps_result and files:
        result.save(force=given.get("force", False), **files)
    return result
