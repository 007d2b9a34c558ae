"""Time whole commands on large files, beside what tifffile, zlib and tensorstore need for the files alone.

Name "tiff", "zarr" or "scan" to run only that part. It needs imagecodecs too, 32 GB of memory and 12 GB of disk.
"""

import importlib
import os
import shutil
import zlib
from pathlib import Path
from typing import Any

import inputs
import nibabel as nib
import numpy as np
import tifffile
from common import Array, Bench, load, parse_arguments, run, seconds_of, timed

SIDE = int(os.environ.get("VOXLOOM_SIDE", "1024"))


def print_row(job: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {job} | {ours:.2f} | {peer}: {theirs:.2f} | {ours / theirs:.2f} |", flush=True)


def grains() -> Array:
    """Two phases with noise, in 16 bits."""
    block = np.where(inputs.smooth_noise(256) > 0.02, 30000, 10000) + np.random.default_rng(2).normal(
        0, 300, (256,) * 3
    )
    return np.tile(block.astype(np.uint16), (SIDE // 256,) * 3)


def time_tiff(bench: Bench, values: Array) -> None:
    source, copy = bench.work / "grains.tif", bench.work / "copy.tif"
    packing: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}, "maxworkers": os.cpu_count()}
    tifffile.imwrite(source, values, **packing)
    ours, _ = timed(bench, "segment", source, "labels.tif", "--preset", "grains")
    labels = tifffile.imread(bench.work / "labels.tif", maxworkers=os.cpu_count())
    theirs = seconds_of(lambda: tifffile.imread(source, maxworkers=os.cpu_count()))
    theirs += seconds_of(lambda: tifffile.imwrite(copy, labels, **packing))
    print_row("segment, TIFF to TIFF", ours, "tifffile's reading and writing", theirs)
    for path in (source, copy, bench.work / "labels.tif"):
        path.unlink()


def time_zarr(bench: Bench, values: Array) -> None:
    store = bench.work / "grains.zarr"
    plain = {"name": "bytes", "configuration": {"endian": "little"}}
    sharding = {"chunk_shape": [64] * 3, "codecs": [plain, {"name": "zstd", "configuration": {"level": 1}}]}
    metadata = {
        "shape": values.shape,
        "data_type": "uint16",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [256] * 3}},
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
    }
    tensorstore = importlib.import_module("tensorstore")
    place = {"driver": "zarr3", "kvstore": f"file://{store}"}
    tensorstore.open(place | {"metadata": metadata}, create=True, delete_existing=True).result().write(values).result()
    ours = min(timed(bench, "crop", store, "corner.nii", "--box", ":1,:1,:1")[1]["seconds"]["load"] for _ in range(2))
    theirs = min(seconds_of(lambda: tensorstore.open(place).result().read().result()) for _ in range(2))
    print_row("Reading sharded Zarr", ours, "tensorstore", theirs)
    shutil.rmtree(store)


def write_scan(bench: Bench) -> Path:
    """The large scan as floats, with noise within its head and zeros around it."""
    plain = inputs.write_diffusion(bench, 145 * SIDE // 1024)
    image: Any = nib.load(plain)
    values = np.asanyarray(image.dataobj).astype(np.float32)
    mask = load(bench.brain / "mask.nii.gz")[0]
    for axis, length in enumerate(values.shape[:3]):
        mask = mask.take(np.arange(length) * mask.shape[axis] // length, axis)
    head = np.asfortranarray(mask, np.float32)
    noise = 1 + 0.03 * np.random.default_rng(3).standard_normal(head.size + values.shape[3], np.float32)
    for volume in range(values.shape[3]):
        values[..., volume] *= head * noise[volume : volume + head.size].reshape(head.shape, order="F")
    nib.save(nib.Nifti1Image(values, image.affine), plain)
    run(*bench.command("convert", plain, "dwi.nii.gz"))
    plain.unlink()
    return bench.work / "dwi.nii.gz"


def inflate(path: Path) -> None:
    stream = zlib.decompressobj(31)
    with path.open("rb") as file:
        while piece := file.read(1 << 18):
            stream.decompress(piece)


def time_scan(bench: Bench) -> None:
    scan = write_scan(bench)
    ours, _ = timed(bench, "track", scan, "lines.tck", "--algorithm", "prob", "--select", 10**6 * SIDE**3 // 1024**3)
    print_row(
        f"track, from {scan.stat().st_size / 2**30:.1f} GiB",
        ours,
        "zlib's inflating",
        seconds_of(lambda: inflate(scan)),
    )
    timed(bench, "fit", scan, "maps", "--model", "csd")
    for path in (scan, bench.work / "lines.tck"):
        path.unlink()


def main() -> None:
    bench = parse_arguments(__doc__)
    if bench.wants("tiff") or bench.wants("zarr"):
        values = grains()
        for name, part in (("tiff", time_tiff), ("zarr", time_zarr)):
            if bench.wants(name):
                part(bench, values)
    if bench.wants("scan"):
        time_scan(bench)


if __name__ == "__main__":
    main()
