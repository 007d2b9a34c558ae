"""Score the presets, with no other option, on public images that people have labelled.

VOXLOOM_MORE_LABELLED names a folder with the subfolders `nuclei` and `cells`. Each holds images as SET_NAME.tif, with
their labels in SET_NAME_truth.tif. Objects match at an intersection over union of one half.
"""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import tifffile
from common import Array, Bench, parse_arguments


def f1_of(ours: Array, theirs: Array, *, is_partly_labelled: bool) -> float:
    rows, columns = (
        np.unique(np.append(labels, labels.dtype.type(0)), return_inverse=True)[1][:-1] for labels in (ours, theirs)
    )
    overlaps = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(overlaps, (rows, columns), 1)
    unions = overlaps.sum(axis=1, keepdims=True) + overlaps.sum(axis=0) - overlaps
    matches = np.sum((2 * overlaps > unions)[1:, 1:])
    found = np.sum(2 * overlaps[1:, 0] < overlaps[1:].sum(axis=1)) if is_partly_labelled else rows.max()
    return float(2 * matches / max(int(found + columns.max()), 1))


def score(bench: Bench, folder: Path) -> None:
    """Print a row for each set. An image that is asked about scores 0, unless it is empty, when it does not count."""
    scores: dict[str, list[float]] = defaultdict(list)
    for truth in sorted(folder.glob("*_truth.tif")):
        image, theirs = truth.with_name(truth.name.replace("_truth", "")), tifffile.imread(truth)
        name = image.name.split("_")[0]
        try:
            bench.report_of("segment", image, bench.work / "labels.tif", "--preset", folder.name)
        except RuntimeError as error:
            if "Set --diameter" not in str(error):
                raise
            print(f"{image.name} is asked about, and has {len(np.unique(theirs)) - 1} objects")
            scores[name] += [0.0] * bool(theirs.any())
            continue
        ours = tifffile.imread(bench.work / "labels.tif")
        scores[name].append(f1_of(ours, theirs, is_partly_labelled=folder.name == "cells"))
    for name, values in scores.items():
        print(f"| {name} | {len(values)} | {np.mean(values):.3f} | {min(values):.3f} | {max(values):.3f} |", flush=True)


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    print("| Set | Images | Mean F1 | Least | Greatest |")
    for preset in filter(arguments.wants, ("nuclei", "cells")):
        score(arguments, Path(os.environ["VOXLOOM_MORE_LABELLED"]) / preset)
