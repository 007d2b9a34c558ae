"""The kinds of data that calls take and give. All of them can be pickled."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._messages import InputError

if TYPE_CHECKING:
    import nibabel

File = str | os.PathLike[str]
_NIFTI_UNITS = {
    "m": ("meter", 1),
    "cm": ("mm", 10),
    "mm": ("mm", 1),
    **dict.fromkeys(["µm", "um"], ("micron", 1)),
    "nm": ("micron", 1e-3),
    **dict.fromkeys(["Å", "angstrom"], ("micron", 1e-4)),
}
_DLPACK_HOST = (1, 3)
_DLPACK_LEGACY_STREAM = 1


@dataclass(frozen=True, eq=False)
class Grid:
    """Where voxels lie. `affine` takes a voxel's x, y, z to the world, which is RAS, and `shape` is z, y, x."""

    shape: tuple[int, int, int]
    affine: NDArray[np.float64] = field(default_factory=lambda: np.eye(4))
    unit: str = "voxel"
    known: Literal["nothing", "pixel size", "voxel size", "everything"] = "everything"
    """How much of it the data gave. The rest is assumed."""
    space: int = 1
    """NIfTI's code for what the world is aligned to."""
    axes: str = ""
    """Those of the image that it is from. A bare array that fits them is taken to have them too."""

    def __post_init__(self) -> None:
        affine = np.array(self.affine, dtype=np.float64)
        if affine.shape != (4, 4):
            raise InputError(f"An affine must be 4 x 4, and not of the shape {affine.shape}.")
        object.__setattr__(self, "affine", affine)

    @property
    def spacing(self) -> tuple[float, ...]:
        """A voxel's size along x, y and z."""
        return tuple(np.linalg.norm(self.affine[:3, :3], axis=0).tolist())

    def _axes_for(self, array: object) -> str | None:
        """Its image's axes, or only those in space, if the array has their sizes."""
        shape, sizes = tuple(getattr(array, "shape", ())), dict(zip("zyx", self.shape, strict=True))
        for axes in spatial_axes(self.axes), self.axes:
            if axes and len(axes) == len(shape) and all(sizes.get(a, n) == n for a, n in zip(axes, shape, strict=True)):
                return axes
        return None


def spatial_axes(axes: str) -> str:
    return axes.replace("t", "").replace("c", "")


def _shape_of(sizes: dict[str, int]) -> tuple[int, int, int]:
    return sizes.get("z", 1), sizes.get("y", 1), sizes.get("x", 1)


def is_nibabel_image(value: object) -> bool:
    return hasattr(value, "dataobj") and hasattr(value, "affine")


def is_on_gpu(array: object) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] not in _DLPACK_HOST


def _on_host(array: Any) -> NDArray[Any]:
    """Without a copy, unless its elements are of a form that the engines do not read."""
    array = array.compute() if hasattr(array, "dask") else array
    if np.ma.is_masked(array):
        raise TypeError("An array's mask would be ignored. Fill the array, and give the call a `mask`.")
    plain = np.asarray(array) if hasattr(array, "__array__") else None
    if plain is None and hasattr(array, "__dlpack__"):
        plain = np.from_dlpack(array)
    if plain is None:
        raise TypeError(f"An image must be a path or an array, not {type(array).__name__}.")
    if plain.dtype.kind not in "buif" or plain.dtype.itemsize > 8:
        raise TypeError(f"An image must hold whole numbers or floats, not {plain.dtype}.")
    native = np.float32 if plain.dtype.kind == "f" and plain.dtype.itemsize == 2 else plain.dtype.newbyteorder("=")
    return np.require(plain, native, "A")


def named_axes(array: object) -> str | None:
    """The letters for an xarray's dimensions, if it names each as an image's."""
    words = {"time": "t", "channel": "c", "channels": "c"}
    letters = [words.get(str(name).lower(), str(name).lower()) for name in getattr(array, "dims", ())]
    return "".join(letters) if letters and set(letters) <= set("tczyx") else None


class Image(np.lib.mixins.NDArrayOperatorsMixin):
    """An array with its grid, on the host or the GPU.

    NumPy takes it as an array, and so do CuPy and PyTorch by `from_dlpack`. Indexing, arithmetic and NumPy's methods
    give plain arrays on the host.

    array: NumPy's, or any with DLPack. It is not copied. Another Image, or nibabel's, gives what the keywords do not,
        the unit too.
    axes: a letter of t, c, z, y and x for each of its axes. By default an xarray's, its grid's or a .npy file's.
    spacing: a voxel's size along x, y and z, or one size for all. Its `unit` is µm by default.
    affine: in place of that, the matrix from a voxel's x, y, z to the world. Its `unit` is mm by default.
    grid: in place of either, another image's.
    gradients: for a diffusion scan, a row of x, y, z and b for each volume, in the world.
    channels: their names.
    seconds: from one time point to the next, or 0.
    """

    def __init__(
        self,
        array: Any,
        *,
        axes: str | None = None,
        spacing: ArrayLike | None = None,
        affine: ArrayLike | None = None,
        unit: str | None = None,
        grid: Grid | None = None,
        gradients: ArrayLike | None = None,
        channels: Sequence[str] = (),
        is_labels: bool | None = None,
        seconds: float = 0,
    ) -> None:
        array = Image.from_nibabel(array) if is_nibabel_image(array) else array
        if isinstance(array, Image):
            own = array.grid
            if spacing is not None or affine is not None:
                unit = unit or (own.unit if own.known != "nothing" else None)
            elif grid is None:
                sizes = dict(zip((axes or array.axes).lower(), array.shape, strict=False))
                grid, unit = replace(own, shape=_shape_of(sizes), unit=unit or own.unit), None
            axes, channels, seconds = axes or array.axes, channels or array.channels, seconds or array.seconds
            gradients = array.gradients if gradients is None else gradients
            is_labels = array.is_labels if is_labels is None else is_labels
            array = array.array
        axes = (named_axes(array) or (grid._axes_for(array) if grid else None)) if axes is None else axes
        self.array: Any = array if is_on_gpu(array) else _on_host(array)
        shape, dtype = _core.layout_of(self._exported())
        self.shape: tuple[int, ...] = tuple(shape)
        self.dtype = np.dtype(dtype) if self.is_on_gpu else self.array.dtype
        if not 2 <= len(shape) <= 5 or 0 in shape:
            raise InputError(f"An image must have 2 to 5 axes, none of them empty, and not the shape {self.shape}.")
        self.axes: str = _core.usual_axes(shape) if axes is None else axes.lower()
        if not len(shape) == len(self.axes) == len(set(self.axes) & set("tczyx")):
            raise InputError(f"`axes` must give each axis of {self.shape} another of t, c, z, y and x, not '{axes}'.")
        self.grid: Grid = replace(self._grid_of(spacing, affine, unit, grid), axes=self.axes)
        self.gradients: NDArray[np.float64] | None = (
            None if gradients is None else np.array(gradients, dtype=np.float64)
        )
        if self.gradients is not None and self.gradients.shape[1:] != (4,):
            raise InputError(f"`gradients` must have rows of x, y, z and b, and not the shape {self.gradients.shape}.")
        self.channels: list[str] = list(channels)
        self.is_labels: bool = bool(is_labels)
        self.seconds: float = float(seconds)

    def _grid_of(self, spacing: Any, affine: Any, unit: str | None, grid: Grid | None) -> Grid:
        shape = _shape_of(dict(zip(self.axes, self.shape, strict=True)))
        if sum(given is not None for given in (spacing, affine, grid)) > 1 or (grid and unit):
            raise TypeError("An image takes one of `spacing`, `affine` and `grid`, and a grid has its own unit.")
        if affine is not None:
            return Grid(shape, affine, unit or "mm")
        if spacing is None:
            return grid or Grid(shape, unit=unit or "voxel", known="nothing")
        spacing = np.ravel(spacing)
        if spacing.size not in (1, 2 if shape[0] == 1 else 3, 3) or not (spacing > 0).all():
            raise InputError(f"`spacing` must be one size above 0, or three for x, y and z, not {spacing.tolist()}.")
        return Grid(shape, np.diag([*np.resize(spacing, 3), 1]), unit or "µm", "voxel size")

    @staticmethod
    def from_nibabel(image: Any) -> Image:
        """Its array keeps nibabel's order of axes, which begins with x."""
        array = np.asanyarray(image.dataobj)
        header = image.header
        length, time = header.get_xyzt_units() if hasattr(header, "get_xyzt_units") else ("mm", "")
        space = int(header["sform_code"] or header["qform_code"] or 1) if "sform_code" in header else 1
        shape = tuple(reversed((*array.shape, 1)[:3]))
        grid = Grid(shape, image.affine, {"meter": "m", "micron": "µm"}.get(length, "mm"), space=space)
        seconds = header.get_zooms()[3] * {"sec": 1, "msec": 1e-3}.get(time, 0) if array.ndim > 3 else 0
        return Image(array, axes="xyztc"[: array.ndim], grid=grid, seconds=seconds)

    def to_nibabel(self) -> nibabel.Nifti1Image:
        import nibabel

        array = self._in_order("xyZtc").array
        array = array.view(np.uint8) if array.dtype == bool else array
        # NIfTI has a code for few units.
        unit, scale = _NIFTI_UNITS.get(self.grid.unit, ("unknown", 1))
        affine = np.diag([scale, scale, scale, 1]) @ self.grid.affine
        image = nibabel.Nifti1Image(array, affine, dtype=array.dtype)
        image.set_sform(affine, self.grid.space)
        image.header.set_xyzt_units(unit, "sec" if self.seconds else None)
        image.header["pixdim"][4] = self.seconds or 1
        return image

    def save(self, file: File, *, force: bool = False) -> None:
        """Write it in the format of the file's ending, as `convert` does."""
        from ._calls import invoke

        invoke("convert", self, {"output": file, "force": force})

    @property
    def is_on_gpu(self) -> bool:
        return not isinstance(self.array, np.ndarray)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def _exported(self) -> Any:
        # The array's owner orders its work before the legacy stream, for which the engines' streams wait.
        return self.array.__dlpack__(stream=_DLPACK_LEGACY_STREAM) if self.is_on_gpu else self.array

    def _in_order(self, order: str) -> Image:
        """On the host, with its axes in the order of these letters. It gains the axes that are capitals."""
        axes = "".join(letter.lower() for letter in order if letter.lower() in self.axes or letter.isupper())
        letters = self.axes + "".join(letter for letter in axes if letter not in self.axes)
        image = copy.copy(self)
        array = np.asarray(image).reshape(self.shape + (1,) * (len(letters) - self.ndim))
        image.array = array.transpose([letters.index(letter) for letter in axes])
        image.axes, image.shape, image.grid = axes, image.array.shape, replace(self.grid, axes=axes)
        return image

    def _downloaded(self) -> NDArray[Any]:
        from ._calls import invoke

        plain = Image(self.array, axes="tczyx"[5 - self.ndim :])
        return np.asarray(invoke("read", plain, {})).reshape(self.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.is_on_gpu and copy is False:
            raise ValueError("An image on the GPU becomes a NumPy array only by a copy.")
        return np.array(self._downloaded() if self.is_on_gpu else self.array, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **keywords: Any) -> Any:
        if "out" in keywords:
            keywords["out"] = tuple(np.asarray(x, copy=False) if isinstance(x, Image) else x for x in keywords["out"])
        return getattr(ufunc, method)(*(np.asarray(x) if isinstance(x, Image) else x for x in inputs), **keywords)

    def __dlpack__(self, **keywords: Any) -> Any:
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"An Image has no attribute '{name}'.")
        return getattr(np.asarray(self), name)

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self, copy=False)[index] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"array": np.asarray(self)}

    def __repr__(self) -> str:
        sizes = " x ".join(f"{size:.4g}" for size in self.grid.spacing)
        place = ", on the GPU" if self.is_on_gpu else ""
        return f"<Image {self.axes} {self.shape} of {self.dtype}, voxels of {sizes} {self.grid.unit}{place}>"


def _rows_of(arrays: dict[str, Any]) -> dict[str, NDArray[Any]]:
    plain = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    return {name: values[:, None] if values.ndim == 1 else values for name, values in plain.items()}


@dataclass(eq=False, repr=False)
class Streamlines:
    """Lines in the world, in mm. Line i has the points from offsets[i] up to offsets[i + 1]."""

    points: NDArray[np.float32]
    offsets: NDArray[np.int64]
    per_line: dict[str, NDArray[Any]] = field(default_factory=dict)
    per_point: dict[str, NDArray[Any]] = field(default_factory=dict)
    groups: dict[str, NDArray[np.int64]] = field(default_factory=dict)
    grid: Grid | None = None
    """That of the image which they belong to."""

    def __post_init__(self) -> None:
        self.points = np.ascontiguousarray(self.points, dtype=np.float32)
        if self.points.shape[1:] != (3,):
            raise InputError(f"The points of lines must be rows of x, y and z, not of the shape {self.points.shape}.")
        self.offsets = np.ascontiguousarray(self.offsets, dtype=np.int64).ravel()
        self.per_line, self.per_point = _rows_of(self.per_line), _rows_of(self.per_point)
        self.groups = {name: np.array(lines, dtype=np.int64).ravel() for name, lines in self.groups.items()}

    @staticmethod
    def of(lines: Any) -> Streamlines:
        """From an array of points for each line, or from nibabel's tractogram with its data."""
        header = getattr(lines, "header", {})
        sizes = [int(size) for size in header.get("dimensions", ())]
        grid = Grid((sizes[2], sizes[1], sizes[0]), header["voxel_to_rasmm"], "mm") if sizes and all(sizes) else None
        lines = getattr(lines, "tractogram", lines)
        per_line, per_point = {}, {}
        if hasattr(lines, "affine_to_rasmm"):
            lines = lines.copy().to_world() if lines.affine_to_rasmm is not None else lines
            per_line = dict(lines.data_per_streamline)
            per_point = {name: values.get_data() for name, values in lines.data_per_point.items()}
        arrays = [np.asarray(line) for line in getattr(lines, "streamlines", lines)]
        if any(line.shape[1:] != (3,) for line in arrays):
            raise InputError("Each line must be an array with a row of x, y and z for each of its points.")
        points = np.concatenate([np.empty((0, 3), np.float32), *arrays], dtype=np.float32)
        return Streamlines(points, np.cumsum([0, *map(len, arrays)]), per_line, per_point, grid=grid)

    @property
    def weights(self) -> NDArray[Any] | None:
        return self.per_line["weights"][:, 0] if "weights" in self.per_line else None

    def to_nibabel(self) -> nibabel.streamlines.Tractogram:
        from nibabel.streamlines import Tractogram

        per_point = {name: np.split(rows, self.offsets[1:])[:-1] for name, rows in self.per_point.items()}
        return Tractogram(list(self), self.per_line, per_point, np.eye(4))

    def save(self, file: File, *, force: bool = False) -> None:
        """Write them as .tck, .trk, .trx or .vtp."""
        from ._calls import invoke

        invoke("convert", self, {"output": file, "force": force})

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """One line's points; or for a slice, numbers or a mask, those lines with their data."""
        if isinstance(index, int | np.integer):
            line = range(len(self))[index]
            return self.points[self.offsets[line] : self.offsets[line + 1]]
        lines = np.arange(len(self))[index]
        counts = np.diff(self.offsets)[lines]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        points = np.arange(offsets[-1]) + np.repeat(self.offsets[lines] - offsets[:-1], counts)
        per_line = {name: rows[lines] for name, rows in self.per_line.items()}
        per_point = {name: rows[points] for name, rows in self.per_point.items()}
        groups = {name: np.flatnonzero(np.isin(lines, members)) for name, members in self.groups.items()}
        return Streamlines(self.points[points], offsets, per_line, per_point, groups, self.grid)

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Streamlines: {len(self)} lines of {len(self.points)} points in all>"


@dataclass(eq=False, repr=False)
class Network:
    """Centrelines as a graph, which may have loops. A link is a row of two nodes' numbers, and a type is SWC's."""

    positions: NDArray[np.float64]
    radii: NDArray[np.float64]
    types: NDArray[np.int64]
    links: NDArray[np.int64]
    """Where a tree is needed, each loop is cut at its last link."""
    roots: NDArray[np.int64]
    """The nodes that their pieces hang from, where that was chosen."""
    unit: str

    def __post_init__(self) -> None:
        self.positions, self.radii = (np.ascontiguousarray(own, np.float64) for own in (self.positions, self.radii))
        self.types, self.links, self.roots = (np.array(own, np.int64) for own in (self.types, self.links, self.roots))
        count = len(self.positions)
        if [self.positions.shape, self.radii.shape, self.types.shape] != [(count, 3), (count,), (count,)]:
            raise InputError("A network must have x, y and z, a radius and a type for each node.")
        if not (np.abs(self.positions) < 1e18).all() or not ((self.radii >= 0) & (self.radii < 1e18)).all():
            raise InputError("A network's positions must be finite, and so must its radii, from 0 up.")
        named = np.concatenate([self.links.ravel(), self.roots.ravel()])
        if self.links.shape[1:] != (2,) or self.roots.ndim != 1 or ((named < 0) | (named >= count)).any():
            raise InputError("A network's links must be rows of two of its nodes' numbers, and its roots a list.")
        if (self.links[:, 0] == self.links[:, 1]).any() or len(np.unique(np.sort(self.links), axis=0)) < len(
            self.links
        ):
            raise InputError("A network's links must each join two nodes that no other joins.")

    def save(self, file: File, *, force: bool = False) -> None:
        """Write it as SWC, VTP, GraphML or a surface."""
        from ._calls import invoke

        invoke("convert", self, {"output": file, "force": force, "progress": False})

    def __repr__(self) -> str:
        return f"<Network: {len(self.positions)} nodes and {len(self.links)} links, in {self.unit}>"


def data_of(fields: dict[str, Any]) -> Any:
    """An image, lines or a network, from what the engines give."""
    if fields.get("grid"):
        fields["grid"] = Grid(**fields["grid"])
    return (Image if "array" in fields else (Streamlines if "points" in fields else Network))(**fields)
