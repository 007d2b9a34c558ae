"""Compare each filter with SciPy or scikit-image, on the images that are named or on generated noise."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from common import Array, Bench, load, parse_arguments
from scipy import ndimage
from skimage import filters


def box_of(size: float, spacing: Array) -> Array:
    return np.asarray(2 * np.floor(size / spacing + 0.5).astype(int) + 1)


def smooth(values: Array, sigma: Array) -> Array:
    return np.asarray(ndimage.gaussian_filter(values.astype(float), sigma, mode="nearest"))


def resampled(values: Array, size: float, spacing: Array) -> Array:
    step = size / spacing
    shape = np.floor(values.shape / step + 0.5).astype(int)
    origin = (np.array(values.shape) - 1 - (shape - 1) * step) / 2
    source = smooth(values, np.maximum((step - 1) / 2, 0))
    return np.asarray(ndimage.affine_transform(source, step, origin, shape, order=1, mode="nearest"))


def references(values: Array, spacing: Array, size: float) -> dict[str, Callable[[], Array]]:
    def local() -> Array:
        differences = values - smooth(values, size / spacing)
        return np.asarray(differences > differences.std() / 2)

    found: dict[str, Callable[[], Array]] = {
        "gaussian": lambda: smooth(values, size / spacing),
        "median": lambda: ndimage.median_filter(values, box_of(size, spacing), mode="nearest"),
        "background": lambda: ndimage.white_tophat(values.astype(float), box_of(size, spacing), mode="nearest"),
        "gradient": lambda: np.linalg.norm(np.gradient(smooth(values, size / spacing), *spacing), axis=0),
        "distance": lambda: ndimage.distance_transform_edt(values > filters.threshold_otsu(values), spacing),
        "threshold": lambda: values > filters.threshold_otsu(values),
        "local-threshold": local,
        "resample": lambda: resampled(values, size, spacing),
    }
    # scikit-image's takes cubic voxels for granted.
    if np.allclose(spacing, spacing[0], rtol=0.01):
        found["tubeness"] = lambda: filters.sato(
            values.astype(float), [size / spacing[0]], black_ridges=False, mode="nearest"
        )
    return found


def compare(bench: Bench, source: Path) -> None:
    copy = bench.work / "source.nii"
    bench.report_of("crop", source, copy)
    image: Any = nib.load(copy)
    values = np.asanyarray(image.dataobj)
    spacing = np.linalg.norm(image.affine[:3, :3], axis=0)
    size = 2.2 * spacing.min()
    for method, reference in references(values, spacing, size).items():
        bench.report_of("filter", copy, bench.work / "filtered.nii", "--method", method, "--size", size)
        ours, theirs = load(bench.work / "filtered.nii")[0], reference().astype(float)
        # scikit-image repeats the edges of each derivative in turn.
        if method == "tubeness":
            ours, theirs = (both[9:-9, 9:-9, 9:-9] for both in (ours, theirs))
        error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        print(f"| {source.name} | {method} | {error:.2g} | {np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]:.5f} |")


def main() -> None:
    bench = parse_arguments(__doc__)
    noise = bench.work / "noise.nii"
    values = ndimage.gaussian_filter(np.random.default_rng(1).standard_normal((90, 80, 70), np.float32), 1)
    nib.save(nib.Nifti1Image(values, np.eye(4)), noise)
    print("| Image | Method | Relative L2 difference | Correlation |\n| --- | --- | --- | --- |")
    for source in bench.only or [str(noise)]:
        compare(bench, Path(source))


if __name__ == "__main__":
    main()
