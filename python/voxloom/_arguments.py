"""Python's values as the texts that a command takes. Data goes by a path in memory."""

import copy
import dataclasses
import numbers
import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._data import Image, Streamlines, is_on_gpu
from ._messages import InputError
from ._results import Result
from ._table import Argument, Command


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _refusal(keyword: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"`{keyword}` must be {wanted}, not {type(value).__name__}.")


def text_of(keyword: str, value: Any) -> str:
    """A text, a number, or any nest of those with commas between them."""
    if is_path(value):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if hasattr(value, "tolist"):
        return text_of(keyword, value.tolist())
    if isinstance(value, Sequence):
        return ",".join(text_of(keyword, part) for part in value)
    raise _refusal(keyword, "a text, a number or several numbers", value)


def _box_of(keyword: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    slices = value if isinstance(value, tuple) else ()
    if len(slices) not in (2, 3) or not all(isinstance(own, slice) and own.step in (None, 1) for own in slices):
        raise _refusal(keyword, "'X0:X1,Y0:Y1,Z0:Z1', or slices along z, y and x that have no step", value)
    ends = [("" if own.start is None else own.start, "" if own.stop is None else own.stop) for own in slices]
    return ",".join(f"{first}:{last}" for first, last in [*reversed(ends), ("", "")][:3])


def _is_numbers(value: Any) -> bool:
    is_row = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return is_row and len(value) > 0 and all(isinstance(part, numbers.Real) for part in value)


def is_lines(value: Any) -> bool:
    """Ours, or one of nibabel's tractograms and sequences."""
    return not isinstance(value, Result) and (
        isinstance(value, Streamlines) or hasattr(value, "streamlines") or hasattr(value, "is_array_sequence")
    )


def image_of(value: Any, axes: str | None = None) -> Image:
    if isinstance(value, Result):
        return value._as_image()
    if hasattr(value, "dataobj") and hasattr(value, "affine"):
        return Image.from_nibabel(value)
    return value if isinstance(value, Image) else Image(value, axes=axes)


class Arguments:
    """A call's texts by their options, with all that must last for those to be read."""

    def __init__(self, command: Command, source: Any, keywords: dict[str, Any]) -> None:
        self.command = command
        self.texts: dict[str, list[str]] = {}
        self.source = source
        """The main input: as an Image, if it is an array."""
        self._held: list[object] = []
        given = {keyword: value for keyword, value in keywords.items() if value is not None}
        self._take_source(given)
        for keyword, value in given.items():
            argument = command.keywords[keyword]
            values = self._each(argument, value) if argument.is_repeated else [(keyword, value)]
            self.texts[argument.key] = [self._text(argument, name, own) for name, own in values]

    def _take_source(self, given: dict[str, Any]) -> None:
        command, source = self.command, self.source
        name = command.input.keyword
        kind = source._kind if isinstance(source, Result) else ""
        takes_lines = "streamlines" in command.readers or command.input.is_repeated
        if kind == "model" and command.takes == "model":
            self._take_scan_of(source)
            return
        if is_path(source):
            texts = [os.fsdecode(source)]
        elif command.input.is_repeated and isinstance(source, list) and source and all(map(is_path, source)):
            texts = [os.fsdecode(file) for file in source]
        elif kind == "network" and "network" in command.readers:
            texts = [str(self._folder / f"{name}.swc")]
            source.save(texts[0])
        elif takes_lines and (kind == "streamlines" or is_lines(source)):
            texts = [self._lend_lines(name, source.streamlines if kind else source)]
        elif command.gives == command.readers.get("streamlines"):
            if not isinstance(source, list | tuple):
                raise _refusal(name, "a path, streamlines, or a list with an array for each line", source)
            texts = [self._lend_lines(name, source)]
        elif command.name in ("run", "render"):
            raise _refusal(name, "a path", source)
        else:
            is_bare = not isinstance(source, Image | Result) and not hasattr(source, "dataobj")
            is_scan = "model" in (command.takes, command.gives) and getattr(source, "ndim", 0) == 4
            self.source = image_of(source, given.pop("axes", "tzyx" if is_scan else None) if is_bare else None)
            texts = [self._lend_image(name, self.source)]
        self.texts[command.input.key] = texts

    def _take_scan_of(self, fit: Result) -> None:
        """The scan and the settings of a fit, which is then not done again."""
        earlier = fit._arguments
        if earlier is None:
            raise TypeError("Give the scan of a project's layer by its file, or use the project's own lines.")
        own = {argument.key for argument in self.command.keywords.values() if not argument.is_of_files}
        self.texts = {key: texts for key, texts in earlier.texts.items() if key in own - {"force", "output"}}
        self.texts[self.command.input.key] = earlier.texts[earlier.command.input.key]
        if fit.parameters.get("model") == fit.parameters.get("deconvolution"):
            self.texts["deconvolution"] = [fit.parameters["deconvolution"]]
        self._held.append(earlier)
        self.source = earlier.source

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="voxloom-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _lend_image(self, name: str, image: Image) -> str:
        self._held.append(loan := _core.Loan())
        return str(loan.lend_image(name.replace("/", "_") + ".array", image._exported(), image))

    def _lend_lines(self, name: str, lines: Any) -> str:
        self._held.append(loan := _core.Loan())
        lines = dataclasses.replace(lines) if isinstance(lines, Streamlines) else Streamlines.of(lines)
        return str(loan.lend_lines(name + ".trx", lines))

    @staticmethod
    def _each(argument: Argument, value: Any) -> list[tuple[str, Any]]:
        if argument.kind == "image" and isinstance(value, Mapping):
            return [(str(name), own) for name, own in value.items()]
        is_points = argument.kind == "text" and isinstance(value, np.ndarray)
        is_pair = argument.kind == "region" and isinstance(value, tuple) and len(value) == 2
        is_pair = is_pair and not _is_numbers(value[0])
        if _is_numbers(value) or is_pair or not (isinstance(value, list | tuple) or is_points):
            return [(argument.keyword, value)]
        return [(f"{argument.keyword}{number + 1}", own) for number, own in enumerate(value)]

    def _text(self, argument: Argument, name: str, value: Any) -> str:
        keyword, kind = argument.keyword, argument.kind
        if (kind == "flag") != isinstance(value, bool | np.bool_):
            raise _refusal(keyword, "True or False" if kind == "flag" else "a value of its own", value)
        if kind == "box":
            return _box_of(keyword, value)
        if is_path(value):
            return os.fsdecode(value)
        if argument.is_output:
            raise _refusal(keyword, "a path", value)
        if kind == "region" and isinstance(value, tuple) and len(value) == 2:
            labels = text_of(keyword, value[1])
            return self._text(argument, name, value[0]) + ("" if labels.startswith("@") else ":") + labels
        if kind == "image" or (kind == "region" and not _is_numbers(value)):
            image = image_of(value)
            # An option's image is read only when an output is asked for, and its owner may have changed it by then.
            if argument.is_repeated and kind == "image":
                image = copy.deepcopy(image)
            return self._lend_image(name, image)
        return self._file_of(keyword, value) if kind == "file" else text_of(keyword, value)

    def _file_of(self, keyword: str, value: Any) -> str:
        file = self._folder / f"{keyword}.txt"
        if isinstance(value, Result):
            value.save(file)
            return str(file)
        rows = np.asarray(value.tolist() if is_on_gpu(value) else value)
        if rows.dtype.kind not in "uif":
            raise _refusal(keyword, "a path or an array of numbers", value)
        if rows.ndim not in (1, 2):
            raise InputError(f"`{keyword}` must be a list or a table of numbers, not of the shape {rows.shape}.")
        np.savetxt(file, rows, "%.17g")
        return str(file)
