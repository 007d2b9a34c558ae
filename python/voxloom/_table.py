"""The commands and their arguments, as the engines' own tables describe them."""

from dataclasses import dataclass, field
from functools import cached_property

from . import _core
from ._messages import keyword_of

# The limits are the whole process's, and a report is part of every result.
_NOT_KEYWORDS = ("threads", "gpu-memory", "report")


@dataclass(frozen=True)
class Argument:
    names: list[str]
    kind: str
    help: str
    choices: list[str] = field(default_factory=list)
    is_positional: bool = False
    is_repeated: bool = False
    is_required: bool = False
    is_of_files: bool = False
    """It names a file to write, or describes such a file."""

    @property
    def keyword(self) -> str:
        return keyword_of(self.names[0].lower())

    @property
    def key(self) -> str:
        return self.names[-1]

    @property
    def is_output(self) -> bool:
        return self.kind.endswith("output")


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    gives: str
    """The kind of its result, or nothing for a command that is no operation's."""
    takes: str
    readers: dict[str, str]
    """The kinds of input that it takes beside images, each with the kind of result that it then gives."""
    arguments: list[Argument]

    @property
    def input(self) -> Argument:
        return self.arguments[0]

    @cached_property
    def keywords(self) -> dict[str, Argument]:
        return {argument.keyword: argument for argument in self.arguments[1:]}

    @cached_property
    def outputs(self) -> dict[str, Argument]:
        """Those that are attributes of its result, beside the result's own data."""
        return {
            keyword_of(argument.key): argument
            for argument in self.arguments
            if argument.kind.endswith(" output") and not argument.key.startswith("save-")
        }


def _commands() -> dict[str, Command]:
    commands = {}
    for fields in _core.commands():
        arguments = [Argument(**own) for own in fields["arguments"] if own["names"][0] not in _NOT_KEYWORDS]
        commands[fields["name"]] = Command(**(fields | {"arguments": arguments}))
    return commands


COMMANDS = _commands()
