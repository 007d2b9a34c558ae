"""Score the tracer, at its defaults, on the public stacks of neurites and vessels.

Precision is the share of the traced length that lies within 4 voxels of the reference, and recall the reverse.
"""

from pathlib import Path

import numpy as np
import tifffile
from common import Array, Bench, parse_arguments
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

DIADEM_VOXEL = np.array([0.33, 0.33, 1])


def samples_of(swc: Path) -> tuple[Array, Array, int]:
    """Return points at most half a unit apart along a file's trees, the length that each stands for, and the trees."""
    rows = {int(row[0]): row for row in np.loadtxt(swc, ndmin=2)}
    points, lengths = [], []
    for row in rows.values():
        if row[6] >= 0:
            span = rows[int(row[6])][2:5] - row[2:5]
            count = int(2 * np.linalg.norm(span)) + 1
            points += [row[2:5] + span * (piece + 0.5) / count for piece in range(count)]
            lengths += [np.linalg.norm(span) / count] * count
    return np.array(points), np.array(lengths), sum(int(row[6] < 0) for row in rows.values())


def trace(bench: Bench, name: str, *options: str) -> tuple[Array, Array, int, float]:
    output = bench.work / "traced.swc"
    report = bench.report_of("trace", bench.data / "tubes" / name, output, *options)
    return *samples_of(output), report["seconds"]["trace"]


def score_diadem(bench: Bench) -> None:
    print("| Stack | Seed | Precision | Recall | F1 | Trees | Length ratio | Seconds |")
    for stack in ("OP_1", "OP_2", "OP_4", "OP_5", "OP_7"):
        reference = bench.data / "tubes" / f"{stack}.swc"
        theirs, their_lengths, _ = samples_of(reference)
        root = ",".join(map(str, np.loadtxt(reference)[0, 2:5] * DIADEM_VOXEL))
        for seed, options in (("root", ["--seed", root]), ("none", [])):
            ours, lengths, trees, seconds = trace(bench, f"{stack}.tif", "--voxels", *options)
            precision = np.average(KDTree(theirs).query(ours)[0] <= 4, weights=lengths)
            recall = np.average(KDTree(ours).query(theirs)[0] <= 4, weights=their_lengths)
            scores = f"{precision:.3f} | {recall:.3f} | {2 * precision * recall / (precision + recall):.3f}"
            print(
                f"| {stack} | {seed} | {scores} | {trees} | {lengths.sum() / their_lengths.sum():.2f} | {seconds:.3f} |"
            )


def score_vessels(bench: Bench) -> None:
    centreline = samples_of(bench.data / "tubes/aorta.swc")[0] * [-1, -1, 1]
    ours = trace(bench, "aorta.mha", "--seed", "222.096,175.870,21.673")[0]
    print(f"Aorta: the reference lies {KDTree(ours).query(centreline)[0].mean():.2f} mm from the trace")
    mask = tifffile.imread(bench.data / "tubes/lightsheet_mask.tif").T > 0
    ours, lengths, _, _ = trace(bench, "lightsheet.tif", "--voxels")
    inside = np.average(mask[tuple(np.clip(np.rint(ours).astype(int), 0, 99).T)], weights=lengths)
    covered = np.mean(KDTree(ours).query(np.argwhere(skeletonize(mask)))[0] <= 3)
    print(f"Light sheet: {inside:.1%} of the trace is in the mask, and {covered:.1%} of its skeleton within 3 voxels")


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    score_diadem(arguments)
    score_vessels(arguments)
