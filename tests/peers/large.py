"""View and segment a volume of 64 GiB within 8 GiB of the host and 6 GB of the GPU, beside tensorstore.

It needs 30 GB of disk. Sides such as 2048 may be named in place of 4096.
"""

import importlib
import itertools
import os
import shutil
from pathlib import Path
from typing import Any

from common import Bench, parse_arguments, run, seconds_of, timed

TensorStore = Any


def open_level(store: Path, **options: object) -> TensorStore:
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(store / "0")}}
    return importlib.import_module("tensorstore").open(spec | {"context": {"file_io_sync": False}}, **options).result()


def boxes_of(array: TensorStore) -> list[tuple[slice, ...]]:
    """Whole shards, and enough of them at a time to keep every core busy."""
    steps = [
        max(side, wanted) for side, wanted in zip(array.chunk_layout.write_chunk.shape, (256, 1024, 2048), strict=True)
    ]
    ranges = [
        [slice(at, min(at + step, size)) for at in range(0, size, step)]
        for size, step in zip(array.shape, steps, strict=True)
    ]
    return list(itertools.product(*ranges))


def time_tensorstore(image: Path, labels: Path, copy: Path) -> tuple[float, float]:
    """Return the seconds to read the image, and to write the labels' finest level from memory."""
    source, ours = open_level(image), open_level(labels)
    reading = seconds_of(lambda: [source[box].read().result().size for box in boxes_of(source)])
    target = open_level(copy, create=True, schema=ours.schema)
    writing = 0.0
    for box in boxes_of(ours):
        voxels = ours[box].read().result()
        writing += seconds_of(lambda: target[box].write(voxels, can_reference_source_data_indefinitely=True).result())  # noqa: B023
    return reading, writing


def packed(store: Path) -> str:
    return f"{sum(file.stat().st_size for file in store.rglob('*')) / 2**30:.2f} GiB"


def measure(bench: Bench, side: str) -> None:
    image, labels, copy = (bench.work / f"{name}.zarr" for name in ("specimen", "labels", "copy"))
    print(f"{side}: written in {seconds_of(lambda: bench.benchmark('specimen', image, side)):.1f} s, {packed(image)}")
    print(run(bench.benchmarks, "large", image, environment={"VOXLOOM_FILE_LIMIT": "8G"}))
    options = ("--preset", "nuclei", "--table", bench.work / "nuclei.csv", "--memory", "8G", "--gpu-memory", "6G")
    seconds, report = timed(bench, "segment", image, labels.name, *options)
    print(f"{report['count']:,} regions on {report['device']} with {os.cpu_count()} cores, {packed(labels)}")
    reading, writing = time_tensorstore(image, labels, copy)
    print(
        f"tensorstore reads in {reading:.1f} s and writes in {writing:.1f} s: {seconds / (reading + writing):.1f} times"
    )
    for store in (image, labels, copy):
        shutil.rmtree(store)


def main() -> None:
    bench = parse_arguments(__doc__)
    for side in bench.only or ["4096"]:
        measure(bench, side)


if __name__ == "__main__":
    main()
