"""Compare what Voxloom reads of the files in some folders with what each format's own Python reader gives.

Name the folders. It needs tifffile, imagecodecs, pillow, pydicom, pylibCZIrw, nd2, liffile, zarr and hdf5plugin.
"""

import importlib
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from common import Array, Bench, load, parse_arguments, run

Images = list[tuple[Array, str]]
"""For each series, its values and a letter for each of their axes; or no letters, to compare values in any order."""


def read_tiff(path: Path) -> Images:
    with importlib.import_module("tifffile").TiffFile(path) as file:
        first = file.series[0]
        values, letters = first.asarray(), first.axes.replace("I", "Z").replace("Q", "Z")
        if len(file.series) == len(file.pages) > 1 and all(each.shape == first.shape for each in file.series):
            values, letters = np.stack([each.asarray() for each in file.series]), "Z" + letters
        calibration = file.imagej_metadata or {}
        if calibration.get("cf") == 0:
            values = calibration["c0"] + calibration["c1"] * values.astype(float)
        return [(values, letters)]


def read_picture(path: Path) -> Images:
    values = np.asarray(importlib.import_module("PIL.Image").open(path))
    return [(values, "YXS"[: values.ndim])]


def read_dicom(path: Path) -> Images:
    pydicom = importlib.import_module("pydicom")
    file = pydicom.dcmread(path)
    values = file.pixel_array
    if file.PhotometricInterpretation == "PALETTE COLOR":
        return [(pydicom.pixels.apply_color_lut(values, file), "")]
    values = values * float(file.get("RescaleSlope", 1)) + float(file.get("RescaleIntercept", 0))
    for groups in [
        *file.get("SharedFunctionalGroupsSequence", []),
        *file.get("PerFrameFunctionalGroupsSequence", [])[:1],
    ]:
        for scale in groups.get("PixelValueTransformationSequence", []):
            values = file.pixel_array * float(scale.RescaleSlope) + float(scale.RescaleIntercept)
    return [(values * float(file.get("DoseGridScaling", 1)), "")]


def read_czi(path: Path) -> Images:
    with importlib.import_module("pylibCZIrw.czi").open_czi(str(path)) as file:
        box = file.total_bounding_box
        return [
            (
                np.array(
                    [
                        [
                            [
                                file.read(plane={"T": t, "C": c, "Z": z}, scene=scene, roi=roi)[..., ::-1]
                                for z in range(*box["Z"])
                            ]
                            for c in range(*box["C"])
                        ]
                        for t in range(*box["T"])
                    ]
                ),
                "TCZYXS",
            )
            for scene, roi in (file.scenes_bounding_rectangle_no_pyramid or {None: None}).items()
        ]


def by_position(values: Array, letters: str) -> Images:
    others = [axis for axis, letter in enumerate(letters) if letter not in "TCZYXS"]
    own = "".join(letter for letter in letters if letter in "TCZYXS")
    moved = np.moveaxis(values, others, range(len(others)))
    return [(each, own) for each in moved.reshape(-1, *moved.shape[len(others) :])]


def read_nd2(path: Path) -> Images:
    with importlib.import_module("nd2").ND2File(path) as file:
        return by_position(file.asarray(), "".join(file.sizes))


def read_lif(path: Path) -> Images:
    with importlib.import_module("liffile").LifFile(path) as file:
        return [
            part for image in file.images for part in by_position(image.asarray(), "".join(d[0] for d in image.dims))
        ]


def read_zarr(path: Path) -> Images:
    node = importlib.import_module("zarr").open(path, mode="r")
    attributes = node.attrs.get("ome", node.attrs)
    if "multiscales" not in attributes:
        return [(node[:], "TCZYX"[-node.ndim :] if node.ndim < 4 else "")]
    scales = attributes["multiscales"][0]
    names = [axis if isinstance(axis, str) else axis["name"] for axis in scales.get("axes", "tczyx")]
    return [(node[scales["datasets"][0]["path"]][:], "".join(names).upper())]


def read_nibabel(path: Path) -> Images:
    image: Any = nib.load(path)
    return [(image.get_fdata(), "XYZT"[: image.ndim] if image.ndim < 5 else "")]


READERS: dict[Callable[[Path], Images], tuple[str, ...]] = {
    read_tiff: (".tif", ".tiff", ".lsm", ".btf"),
    read_picture: (".png", ".jpg", ".bmp"),
    read_dicom: (".dcm",),
    read_czi: (".czi",),
    read_nd2: (".nd2",),
    read_lif: (".lif",),
    read_zarr: (".zarr",),
    read_nibabel: (".nii", ".nii.gz", ".mgz", ".mgh", ".hdr"),
}


def as_volume(values: Array, letters: str) -> Array:
    """In Voxloom's order: x, y, z, and then samples, channels and times as one axis."""
    whole = letters + "".join(letter for letter in "TCSZYX" if letter not in letters)
    moved = values.reshape(values.shape + (1,) * (6 - values.ndim)).transpose([whole.index(each) for each in "XYZTCS"])
    return np.asarray(moved.reshape(*moved.shape[:3], -1))


def agree(ours: Array, theirs: Array, letters: str, is_lossy: bool) -> bool:
    if letters and len(set(letters)) == len(letters) and set(letters) <= set("TCSZYX"):
        ours, theirs = as_volume(ours, "XYZT"[: ours.ndim]), as_volume(theirs, letters)
    else:
        ours, theirs = np.sort(ours, None), np.sort(theirs, None)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-6, 3 if is_lossy else 0, equal_nan=True)


def verdict_on(bench: Bench, path: Path, images: Images) -> str:
    for number, (values, letters) in enumerate(images[:8]):
        try:
            series = ["--series", number] if len(images) > 1 else []
            run(*bench.command("convert", path, "read.nii"), *series)
        except RuntimeError as error:
            return f"refused: {str(error).strip()[-200:]}"
        ours = load(bench.work / "read.nii")[0]
        if not agree(ours, values, letters, path.suffix == ".jpg"):
            return f"differs: {ours.shape} against {values.shape} {letters}"
    return "right"


def files_in(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.rglob("*")) if not any(part.suffix == ".zarr" for part in path.parents))


def main() -> None:
    bench = parse_arguments(__doc__)
    warnings.simplefilter("ignore")
    counts: Counter[tuple[str, str]] = Counter()
    for path in (path for folder in bench.only for path in files_in(Path(folder))):
        for reader, endings in READERS.items():
            if not path.name.lower().endswith(endings):
                continue
            try:
                images = reader(path)
            except Exception:  # Each reader has errors of its own for a file that it cannot read.
                continue
            verdict = verdict_on(bench, path, images)
            counts[reader.__name__.removeprefix("read_"), verdict.split(":")[0]] += 1
            if verdict != "right":
                print(path, verdict, flush=True)
    for (kind, verdict), count in sorted(counts.items()):
        print(f"{kind}: {count} {verdict}")


if __name__ == "__main__":
    main()
