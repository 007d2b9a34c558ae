"""Projects that the window has saved."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _core
from ._arguments import is_path, text_of
from ._data import File
from ._messages import InputError, Progress, keyword_of
from ._results import RESULTS, Result
from ._running import Running
from ._table import COMMANDS


def _lasting(file: File) -> str:
    """A name that holds in any working folder. An address, a demo or a map keeps its own."""
    name = os.fsdecode(file)
    return os.path.join(os.getcwd(), name) if os.path.exists(name.rsplit(":", 1)[0]) or os.path.exists(name) else name


@dataclass(frozen=True)
class Layer:
    name: str
    operation: str
    file: str | None
    parent: str | None
    parameters: dict[str, Any]
    """By their keywords, with None for those that the data decides."""


class Project:
    """A .voxloom file with changes, which reach a file only by `save`. It can be pickled.

    online: contact the addresses that the project names.
    """

    def __init__(self, file: File, *, online: bool = False) -> None:
        self.file = Path(file).absolute()
        self.online = online
        self._settings: dict[str, str] = {}
        self._layers = self._layers_with({})

    @staticmethod
    def _texts_of(settings: dict[str, str]) -> list[str]:
        return [f"{name}={value}" for name, value in settings.items()]

    def _layers_with(self, settings: dict[str, str]) -> list[Layer]:
        return [
            Layer(**(fields | {"parameters": {keyword_of(k): v for k, v in fields["parameters"].items()}}))
            for fields in _core.layers_of(self.file, self._texts_of(settings))
        ]

    @property
    def layers(self) -> list[Layer]:
        """The bottom one first."""
        return list(self._layers)

    def _place_of(self, name: str) -> int:
        names = [layer.name for layer in self._layers]
        if names.count(name) != 1:
            raise InputError(f"{self.file} has {names.count(name) or 'no'} layers named '{name}'. It has {names}.")
        return names.index(name)

    def __getitem__(self, name: str) -> Layer:
        return self._layers[self._place_of(name)]

    def set(self, layer: str, /, *, file: File | None = None, **parameters: Any) -> None:
        """Give a layer another file or other parameters, as --set does. None resets a parameter."""
        unknown = parameters.keys() - self[layer].parameters.keys()
        if unknown:
            raise TypeError(f"{layer} has no parameter '{min(unknown)}'.")
        settings = self._settings | ({layer: _lasting(file)} if file is not None else {})
        command = COMMANDS.get(self[layer].operation)
        for keyword, value in parameters.items():
            if command and command.keywords[keyword].kind in ("image", "file") and value is not None:
                if not is_path(value):
                    raise TypeError(f"A project names files, so `{keyword}` must be a path.")
                value = _lasting(value)
            name = f"{layer}.{keyword.rstrip('_').replace('_', '-')}"
            # The latest of two that exclude each other holds.
            settings.pop(name, None)
            settings[name] = "" if value is None else text_of(keyword, value)
        self._layers = self._layers_with(settings)
        self._settings = settings

    def result(self, layer: str, *, device: str = "auto", progress: Progress = True) -> Result:
        """Compute one layer, with its hand edits, and keep it in memory."""
        running = Running(_core.layer_call(self._place_of(layer)), progress)
        texts = {"PROJECT": [str(self.file)], "set": self._texts_of(self._settings), "device": [device]}
        running.run(texts | {"online": [text_of("online", self.online)]}, keeps_result=True)
        operation = self[layer].operation
        return RESULTS.get(operation, Result)(COMMANDS.get(operation), running, None, is_kept=True)

    def _invoke(self, name: str, output: File, keywords: dict[str, Any]) -> dict[str, Any]:
        import voxloom

        own = {"output": output, "set": self._texts_of(self._settings), "online": self.online}
        report: dict[str, Any] = getattr(voxloom, name)(self.file, **own, **keywords)
        return report

    def run(self, folder: File, **keywords: Any) -> dict[str, Any]:
        """Write every computed layer to a folder, with the keywords of `voxloom.run`. It returns the report."""
        return self._invoke("run", folder, keywords)

    def render(self, file: File, **keywords: Any) -> dict[str, Any]:
        """Make a figure or a movie, with the keywords of `voxloom.render`. It returns the report."""
        return self._invoke("render", file, keywords)

    def save(self, file: File, *, force: bool = False) -> None:
        """Write the project with its changes. From then on it stands for that file."""
        _core.save_project(self.file, self._texts_of(self._settings), Path(file), force)
        self.file = Path(file).absolute()
        self._settings = {}

    def __repr__(self) -> str:
        return f"<Project {self.file.name}, with {', '.join(layer.name for layer in self._layers)}>"
