"""Compare `voxloom measure` with scikit-image's regionprops, on the labelled volumes of the test data."""

import csv

import numpy as np
import tifffile
from common import parse_arguments, run
from skimage import measure

COLUMNS = {
    "volume": "area",
    "equivalent_diameter": "equivalent_diameter_area",
    "axis_major_length": "axis_major_length",
    "axis_minor_length": "axis_minor_length",
    "mean_intensity": "intensity_mean",
    "std_intensity": "intensity_std",
    "min_intensity": "intensity_min",
    "max_intensity": "intensity_max",
}


def main() -> None:
    bench = parse_arguments(__doc__)
    spacing = (1.1, 0.5, 0.4)
    for name in ("stardist", "cells3d", "ovule"):
        labels, image = (
            tifffile.imread(bench.data / f"segment/labelled/{name}_{part}.tif") for part in ("labels", "raw")
        )
        for values, file in ((labels, "labels.tif"), (image, "image.tif")):
            tifffile.imwrite(bench.work / file, values, metadata={"axes": "ZYX"})
        options = ("--image", bench.work / "image.tif", "--overlay", "voxels", "--spacing", "0.4,0.5,1.1")
        run(*bench.command("measure", bench.work / "labels.tif", "regions.csv"), *options)
        with (bench.work / "regions.csv").open() as table:
            rows = list(csv.DictReader(table))
        regions = measure.regionprops(labels, image, spacing=spacing)  # type: ignore[no-untyped-call,unused-ignore]
        assert [int(row["label"]) for row in rows] == [region.label for region in regions]
        for ours, theirs in COLUMNS.items():
            pairs = np.array([(float(row[ours]), region[theirs]) for row, region in zip(rows, regions, strict=True)])
            error = np.abs(pairs[:, 0] - pairs[:, 1]).max() / np.abs(pairs[:, 1]).max()
            print(f"| {name} | {ours} | {error:.1e} |")


if __name__ == "__main__":
    main()
