"""A function for each command, made from its table. The build writes their stubs."""

import difflib
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from ._calls import invoke
from ._messages import in_python_terms
from ._results import RESULTS
from ._table import COMMANDS, Command

_PROGRESS = "True prints the stage every two seconds. A function gets the stage and its fraction done."


def help_of(command: Command) -> str:
    entries = [(argument.keyword, in_python_terms(argument.help)) for argument in command.arguments]
    rows = [f"{name}\n" + textwrap.indent(textwrap.fill(text, 100), "    ") for name, text in entries]
    result = ""
    if command.gives:
        outputs = ", ".join(["its maps" if command.gives == "model" else command.gives, *command.outputs])
        result = f"\n\nThe result has {outputs}. Files are written only where keywords name them."
    return f"{command.summary}{result}\n\n" + "\n".join([*rows, f"progress\n    {_PROGRESS}"])


def _function_for(command: Command) -> Callable[..., Any]:
    parameter = inspect.Parameter
    signature = inspect.Signature(
        [parameter(command.input.keyword, parameter.POSITIONAL_ONLY)]
        + [parameter(keyword, parameter.KEYWORD_ONLY, default=None) for keyword in command.keywords]
        + [parameter("progress", parameter.KEYWORD_ONLY, default=True)]
    )

    def function(source: Any, /, **keywords: Any) -> Any:
        for keyword in sorted(keywords.keys() - command.keywords.keys() - {"progress"}):
            near = difflib.get_close_matches(keyword, command.keywords, 1)
            hint = f" Did you mean '{near[0]}'?" if near else ""
            hint = " Call voxloom.limit." if keyword in ("threads", "gpu_memory") else hint
            raise TypeError(f"{command.name}() has no keyword '{keyword}'.{hint}")
        return invoke(command.name, source, keywords)

    function.__name__ = function.__qualname__ = command.name
    function.__module__ = "voxloom"
    function.__doc__ = help_of(command)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


_made = {name: _function_for(command) for name, command in COMMANDS.items()}
_classes = {result.__name__: result for result in RESULTS.values()}
globals().update(_made | _classes)
__all__ = [*_made, *_classes]
