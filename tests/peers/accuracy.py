"""Compare each algorithm's lines on brain60 with its reference's: MRtrix3 for tensor, det and ifod2, or else DIPY."""

import sys
from pathlib import Path

import numpy as np
from common import Array, load, parse_arguments
from nibabel.affines import apply_affine
from references import Seeding, read_lines, reference_runs
from scipy.stats import ks_2samp

# The sphere lies where the corpus callosum meets the corona radiata.
SEEDINGS = (Seeding("brain", 10000), Seeding("sphere", 2000, (-21, 4, 33, 6)))


def density(lines: list[Array], shape: tuple[int, ...], affine: Array) -> Array:
    counts = np.zeros(np.prod(shape))
    to_voxel = np.linalg.inv(affine)
    for line in lines:
        voxels = np.rint(apply_affine(to_voxel, line)).astype(int)
        counts[np.unique(np.ravel_multi_index(tuple(voxels.T), shape, mode="clip"))] += 1
    return counts.reshape(shape)


def mean_length(lines: list[Array]) -> float:
    return float(np.mean([np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines]))


def turning_angles(lines: list[Array]) -> Array:
    """In degrees, to a tenth, so that the rounding of a straight step does not count as a turn."""
    steps = [np.diff(line.astype(float), axis=0) for line in lines]
    before = np.concatenate([step[:-1] for step in steps])
    after = np.concatenate([step[1:] for step in steps])
    sines = np.linalg.norm(np.cross(before, after), axis=1)
    return np.asarray(np.degrees(np.arctan2(sines, (before * after).sum(axis=1))).round(1))


def agreement(ours: list[Array], first: list[Array], second: list[Array], mask_file: Path) -> tuple[float, ...]:
    """With two runs of a reference: our density's correlation, its own, their ratio, and the lengths and angles."""
    mask, affine = load(mask_file)
    maps = [density(lines, mask.shape, affine)[mask > 0] for lines in (first, ours, second)]
    _, with_ours, with_itself = np.corrcoef(maps)[0]
    length = mean_length(ours) / mean_length(first + second)
    distance = ks_2samp(turning_angles(ours), turning_angles(first + second), method="asymp").statistic
    return with_ours, with_itself, with_ours / with_itself, length, distance


def main() -> int:
    bench = parse_arguments(__doc__)
    print("| Algorithm | Seeds | Density correlation | Reference with itself | Ratio | Length ratio | Angle distance |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    passed = True
    for algorithm in filter(bench.wants, ("tensor", "det", "prob", "ptt", "csa-boot", "opdt-boot", "ifod2")):
        for seeding in SEEDINGS:
            (first, second), source, options = reference_runs(bench, algorithm, seeding)
            bench.track(source, bench.work / "ours.tck", *options)
            figures = agreement(read_lines(bench.work / "ours.tck"), first, second, bench.brain / "mask.nii.gz")
            ratio, length, distance = figures[2:]
            passed = passed and ratio >= 0.95 and abs(length - 1) <= 0.1 and distance <= 0.1
            print(
                f"| {algorithm} | {seeding.name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |",
                flush=True,
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
