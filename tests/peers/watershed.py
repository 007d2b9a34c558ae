"""Compare the watershed with scikit-image's: its labels on smoothed noise, and its speed on the same cores.

Name "labels" or "speed" to run only that part.
"""

import os
import statistics
import time
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import tifffile
from common import Array, Bench, load, parse_arguments
from scipy import ndimage
from skimage import morphology, segmentation

CONNECTIVITIES = {6: 1, 18: 2, 26: 3}


def noise(side: int) -> Array:
    values = np.random.default_rng(1).standard_normal((side,) * 3, np.float32)
    return np.asarray(ndimage.gaussian_filter(values, 2))


def save(bench: Bench, name: str, values: Array) -> Path:
    nib.save(nib.Nifti1Image(values, np.eye(4)), bench.work / name)
    return bench.work / name


def segment(bench: Bench, source: Path, *options: object) -> tuple[Array, dict[str, Any]]:
    output = bench.work / "labels.nii"
    report = bench.report_of("segment", source, output, *options)
    return load(output)[0].astype(np.int64), report


def differing_voxels(ours: Array, theirs: Array) -> int:
    """Count the voxels outside each of our regions' commonest counterpart."""
    pairs, counts = np.unique(ours * (theirs.max() + 1) + theirs, return_counts=True)
    commonest = np.zeros(ours.max() + 1, np.int64)
    np.maximum.at(commonest, pairs // (theirs.max() + 1), counts)
    return int(ours.size - commonest.sum())


def compare_labels(bench: Bench) -> None:
    rng = np.random.default_rng(2)
    ranks = noise(100).ravel().argsort().argsort().reshape((100,) * 3).astype(np.float32)
    felt = np.ascontiguousarray(tifffile.imread(bench.data / "segment/100_fiberform.tif"))
    markers = np.zeros(ranks.shape, np.int32)
    markers[tuple(rng.integers(100, size=(3, 50)))] = np.arange(1, 51)
    source, eight_bit, marked = (
        save(bench, name, values) for name, values in (("n.nii", ranks), ("f.nii", felt), ("m.nii", markers))
    )
    print("| Connectivity | Regions, ours / theirs | Voxels that differ | From markers, equal | The same, 8-bit felt |")
    for connectivity, reach in CONNECTIVITIES.items():
        ours, report = segment(bench, source, "--connectivity", connectivity)
        theirs = segmentation.watershed(-ranks, connectivity=reach)
        row = [connectivity, f"{report['count']} / {theirs.max()}", differing_voxels(ours, theirs)]
        for path, values in ((source, ranks), (eight_bit, felt.astype(np.float32))):
            ours, _ = segment(bench, path, "--connectivity", connectivity, "--markers", marked)
            row.append(f"{np.mean(ours == segmentation.watershed(-values, markers, connectivity=reach)):.4%}")
        print("|", " | ".join(map(str, row)), "|", flush=True)
    for depth in (20000, 100000):
        peaks = morphology.h_maxima(ranks.astype(np.float64), depth + 0.5)
        count = segment(bench, source, "--depth", depth + 0.5)[1]["count"]
        print(f"Depth {depth}: {count} regions, {ndimage.label(peaks, np.ones((3, 3, 3)))[1]} h-maxima")


def compare_speed(bench: Bench) -> None:
    values = noise(256)
    source = save(bench, "n.nii", values)
    threads = len(os.sched_getaffinity(0))
    reports = [segment(bench, source, "--device", "cpu", "--threads", threads)[1]["seconds"] for _ in range(5)]
    ours = statistics.median(seconds["watershed"] + seconds["merge"] + seconds["copy"] for seconds in reports)
    whole = statistics.median(seconds["total"] for seconds in reports)
    start = time.perf_counter()
    segmentation.watershed(-values, connectivity=3)
    theirs = time.perf_counter() - start
    print(f"256 cubed, {threads} threads: {ours:.3f} s, or {whole:.3f} s with the files; scikit-image {theirs:.1f} s")
    print(f"Ratios: {theirs / ours:.0f} and {theirs / whole:.0f}")


def main() -> None:
    bench = parse_arguments(__doc__)
    if bench.wants("labels"):
        compare_labels(bench)
    if bench.wants("speed"):
        compare_speed(bench)


if __name__ == "__main__":
    main()
