"""Time the chain from a large scan to a connectome, beside MRtrix3 on all cores.

The parts are tissues, lines, chain and window. MRtrix3 fits and tracks a part of the work, and its time is scaled.
It needs 16 GB of memory and 16 GB of disk.
"""

import os
import shutil
from pathlib import Path
from typing import Any

import inputs
import nibabel as nib
import numpy as np
from common import Bench, load, parse_arguments, run, seconds_of, timed

SHARE = float(os.environ.get("VOXLOOM_SHARE", "1"))
TISSUES = ("wm", "gm", "csf")


def print_row(job: str, whole: float, stage: float, theirs: float) -> None:
    print(
        f"| {job} | {whole:.2f} | {stage:.2f} | {theirs:.1f} | {theirs / whole:.0f} | {theirs / stage:.0f} |",
        flush=True,
    )


def time_tissues(bench: Bench) -> None:
    """The multi-shell slab is stacked until its mask is as large as a head's at 1.25 mm."""
    slab, fitted = bench.data / "diffusion" / "multishell", bench.work / "slab"
    mask, affine = load(slab / "mask.nii.gz")
    copies = max(round(800_000 * SHARE / np.count_nonzero(mask)), 1)
    for name, kind in (("dwi", np.float32), ("mask", np.uint8)):
        values = np.asfortranarray(load(slab / f"{name}.nii.gz")[0], kind)
        stacked = np.concatenate([values.T] * copies, axis=-3).T
        nib.save(nib.Nifti1Image(stacked, affine), bench.work / f"stack-{name}.nii")
    for ending in ("bval", "bvec"):
        shutil.copyfile(slab / f"dwi.{ending}", bench.work / f"stack-dwi.{ending}")
    run(*bench.command("fit", slab / "dwi.nii.gz", fitted), "--mask", slab / "mask.nii.gz", "--model", "msmt")
    responses = [fitted / f"response_{tissue}.txt" for tissue in TISSUES]
    given = [word for tissue, file in zip(TISSUES, responses, strict=True) for word in (f"--response-{tissue}", file)]
    options = ["--mask", bench.work / "stack-mask.nii", "--model", "msmt", "--no-fix-gradients", *given]
    whole, report = timed(bench, "fit", bench.work / "stack-dwi.nii", "stack", *options)
    pairs = [file for response in responses for file in (response, response.with_suffix(".mif"))]
    scan = [slab / "dwi.nii.gz", "-fslgrad", slab / "dwi.bvec", slab / "dwi.bval", "-mask", slab / "mask.nii.gz"]
    theirs = copies * seconds_of(lambda: run("dwi2fod", "msmt_csd", *scan, *pairs, "-force"))
    print_row(f"msmt, {copies * np.count_nonzero(mask)} voxels", whole, report["seconds"]["odfs"], theirs)
    (bench.work / "stack-dwi.nii").unlink()


def time_lines(bench: Bench, scan: Path) -> None:
    timed(bench, "fit", scan, "head", "--model", "msmt")
    fod, anatomy, mask = (bench.work / f"{name}.nii" for name in ("fod", "5tt", "mask"))
    for file in (fod, anatomy, mask):
        run(*bench.command("convert", bench.work / "head" / f"{file.name}.gz", file))
    ours, part, weighed = (round(count * SHARE) for count in (2e6, 3e4, 5e5))
    options = ["--algorithm", "ifod2", "--act", anatomy, "--seed-image", mask, "--select"]
    whole, report = timed(bench, "track", fod, "lines.tck", *options, ours)
    seeding = ["-act", anatomy, "-seed_image", mask, "-select"]
    # Its start is not scaled.
    start, end = (
        seconds_of(lambda count=count: run("tckgen", fod, bench.work / "part.tck", *seeding, count, "-force"))  # type: ignore[misc]
        for count in (1, part)
    )
    print_row(f"ifod2 with ACT, {ours} lines", whole, report["seconds"]["track"], start + (end - start) * ours / part)
    tracts = bench.work / "lines.tck"
    bench.track(fod, tracts, *options, weighed)
    whole, report = timed(bench, "weigh", tracts, "weights.txt", "--fod", fod, "--act", anatomy)
    theirs = seconds_of(lambda: run("tcksift2", tracts, fod, bench.work / "sift2.txt", "-act", anatomy, "-force"))
    print_row(f"SIFT2, {weighed} lines", whole, report["seconds"]["weigh"], theirs)
    tracts.unlink()


def time_chain(bench: Bench, scan: Path) -> None:
    """The atlas is 125 blocks."""
    image: Any = nib.load(scan)
    blocks = np.ravel_multi_index(
        tuple(np.indices(image.shape[:3]) * 5 // np.reshape(image.shape[:3], (3, 1, 1, 1))), (5, 5, 5)
    )
    nib.save(nib.Nifti1Image((blocks + 1).astype(np.uint8), image.affine), bench.work / "atlas.nii")
    options = ["--weigh", "--atlas", bench.work / "atlas.nii", "--connectome", bench.work / "matrix.csv"]
    timed(bench, "track", scan, "lines.tck", "--select", round(1e7 * SHARE), *options)
    (bench.work / "lines.tck").unlink()


def main() -> None:
    bench = parse_arguments(__doc__)
    print("| Job | Command, s | Its stage, s | MRtrix3, s | Ratio | Of the stage |\n" + "| --- " * 6 + "|")
    if bench.wants("tissues"):
        time_tissues(bench)
    scan = inputs.write_diffusion(bench, round(145 * SHARE ** (1 / 3)))
    for name, part in (("lines", time_lines), ("chain", time_chain)):
        if bench.wants(name):
            part(bench, scan)
    if bench.wants("window"):
        print(bench.benchmark("window", scan))


if __name__ == "__main__":
    main()
