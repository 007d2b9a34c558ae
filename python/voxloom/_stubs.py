"""Writes the stubs of the functions and results that the tables make: python -m voxloom._stubs FILE."""

import sys
import textwrap
from pathlib import Path

from ._operations import help_of
from ._results import RESULTS
from ._table import COMMANDS, Argument, Command

_HEAD = """from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas
from numpy.typing import ArrayLike, NDArray

from ._data import File, Image
from ._messages import Progress
from ._results import Result

_Data: TypeAlias = Any
"""
_TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "level": "float | str",
    "text": "str | ArrayLike",
    "numbers": "str | ArrayLike",
    "box": "str | tuple[slice, ...]",
    "file": "File | ArrayLike | Result",
    "image": "_Data",
    "region": "_Data",
}
_OUTPUTS = {"image output": "Image", "table output": "pandas.DataFrame", "matrix output": "NDArray[np.float64]"}


def _type_of(argument: Argument) -> str:
    own = ["File"] if argument.is_output else ([] if argument.kind == "choice" else [_TYPES[argument.kind]])
    words = [f"Literal[{', '.join(map(repr, argument.choices))}]"] if argument.choices else []
    listed = ["Sequence[Any]"] if argument.is_repeated else []
    return " | ".join([*own, *words, *listed, "None"])


def _stub_of(command: Command) -> str:
    gives = {"read": "Any", "convert": "None"}.get(command.name, "dict[str, Any]")
    text = ""
    if command.gives:
        gives = RESULTS[command.name].__name__
        members = [f"@property\ndef {name}(self) -> {_OUTPUTS[own.kind]}: ..." for name, own in command.outputs.items()]
        members += ["def __getattr__(self, name: str) -> Any: ..."] if command.gives == "model" else []
        text = f"class {gives}(Result):\n" + textwrap.indent("\n".join(members) or "...", "    ") + "\n\n"
    keywords = [f"{keyword}: {_type_of(argument)} = None" for keyword, argument in command.keywords.items()]
    rows = [f"{command.input.keyword}: _Data", "/", "*", *keywords, "progress: Progress = True"]
    documentation = textwrap.indent('r"""' + help_of(command) + '\n"""', "    ")
    return f"{text}def {command.name}(\n    " + ",\n    ".join(rows) + f",\n) -> {gives}:\n{documentation}\n"


if __name__ == "__main__":
    names = [*COMMANDS, *(result.__name__ for result in RESULTS.values())]
    Path(sys.argv[1]).write_text("\n".join([_HEAD, f"__all__ = {names}\n", *map(_stub_of, COMMANDS.values())]), "utf-8")
