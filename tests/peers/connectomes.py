"""Compare the chain from a scan to a connectome with MRtrix3's, and score it on a phantom whose connections are known.

The parts are tissues, denoising, lines, phantom, fluid and registration. Speeds are of whole commands, with all cores.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from accuracy import agreement
from common import Array, Bench, load, parse_arguments, run, seconds_of
from nibabel.affines import apply_affine, from_matvec
from references import read_lines
from scipy.spatial.transform import Rotation

TISSUES = ("wm", "gm", "csf")


def upright(path: Path) -> Array:
    """MRtrix3 may store the axes in another order."""
    image: Any = nib.as_closest_canonical(nib.load(path))
    return np.asarray(np.nan_to_num(image.get_fdata()))


def seconds_to_run(*words: object) -> float:
    return seconds_of(lambda: run(*words))


def phantom_tool(bench: Bench, *words: object) -> str:
    return run(sys.executable, bench.data.parent / "tools" / "fibre-phantom", *words)


def phantom(bench: Bench, seed: int | None = None) -> Path:
    folder = bench.work / f"phantom-{seed or 'default'}"
    if not (folder / "truth.csv").exists():
        phantom_tool(bench, "make", folder, *(["--seed", seed] if seed else []))
    return folder


def mrtrix_fit(bench: Bench, name: str, scan: list[object], mask: Path) -> Path:
    """Return the folder of MRtrix3's responses, tissues, peaks and time. It is slow, so it is made once."""
    folder = bench.work / f"msmt-{name}"
    if not (folder / "peaks.nii").exists():
        folder.mkdir(exist_ok=True)
        responses = [folder / f"{tissue}.txt" for tissue in TISSUES]
        # Eroding would leave nothing of a thin slab.
        options = ["-mask", mask, "-erode", 3 if min(upright(mask).shape) > 10 else 0, "-scratch", folder, "-force"]
        run("dwi2response", "dhollander", *scan, *responses, *options)
        pairs = [file for response in responses for file in (response, response.with_suffix(".nii"))]
        seconds = seconds_to_run("dwi2fod", "msmt_csd", *scan, *pairs, "-mask", mask, "-force")
        (folder / "seconds").write_text(str(seconds))
        run("sh2peaks", folder / "wm.nii", folder / "peaks.nii", "-mask", mask)
    return folder


def phantom_fit(bench: Bench) -> Path:
    folder = phantom(bench)
    return mrtrix_fit(bench, "phantom", [folder / "dwi.nii", "-grad", folder / "dwi.b"], folder / "mask.nii")


def fractions_and_peaks(folder: Path, white: str, ending: str, mask: Array) -> tuple[Array, Array]:
    *tissues, peaks = (
        upright(folder / (name + ending))[mask].reshape(mask.sum(), -1) for name in (white, "gm", "csf", "peaks")
    )
    return np.sqrt(4 * np.pi) * np.stack([tissue[:, 0] for tissue in tissues], axis=1), peaks[:, :3]


def compare_tissues(bench: Bench, name: str, scan: Path, mask_file: Path, peer: Path) -> None:
    mask = upright(mask_file) > 0
    fractions, peaks = fractions_and_peaks(peer, "wm", ".nii", mask)
    fit = [*bench.command("fit", scan, "tissues"), "--mask", mask_file, "--model"]
    given = [word for tissue in TISSUES for word in (f"--response-{tissue}", peer / f"{tissue}.txt")]
    speed = float((peer / "seconds").read_text()) / seconds_to_run(*fit, "msmt", *given)
    ours, our_peaks = fractions_and_peaks(bench.work / "tissues", "fod", ".nii.gz", mask)
    white, fluid = (fractions[:, tissue] > share * fractions.sum(axis=1) for tissue, share in ((0, 0.5), (2, 0.7)))
    sines = np.linalg.norm(np.cross(peaks, our_peaks), axis=1)
    angle = np.median(np.degrees(np.arctan2(sines, abs((peaks * our_peaks).sum(axis=1))))[white])
    difference = np.median(abs(fractions - ours), axis=0).max()
    print(f"{name}: fractions differ by {difference:.4f}, peaks by {angle:.2f}°; {speed:.1f} times as fast")
    run(*fit, "sharp-msmt")
    own_peaks = fractions_and_peaks(bench.work / "tissues", "fod", ".nii.gz", mask)[1]
    shares = [(np.linalg.norm(found[fluid], axis=1) > 0.1).mean() for found in (own_peaks, peaks)]
    print(f"{name}: by default {shares[0]:.1%} of fluid voxels have a peak, and {shares[1]:.1%} in MRtrix3")


def tissues(bench: Bench) -> None:
    slab = bench.data / "diffusion" / "multishell"
    scan: list[object] = [slab / "dwi.nii.gz", "-fslgrad", slab / "dwi.bvec", slab / "dwi.bval"]
    peer = mrtrix_fit(bench, "multishell", scan, slab / "mask.nii.gz")
    compare_tissues(bench, "multishell", slab / "dwi.nii.gz", slab / "mask.nii.gz", peer)
    compare_tissues(bench, "phantom", phantom(bench) / "dwi.nii", phantom(bench) / "mask.nii", phantom_fit(bench))


def denoising(bench: Bench) -> None:
    scan, mask_file = bench.brain / "dwi.nii.gz", bench.brain / "mask.nii.gz"
    ours, theirs = bench.work / "denoised.nii", bench.work / "dwidenoise.nii"
    run(*bench.command("fit", scan, "denoised"), "--mask", mask_file, "--denoise", "--save-scan", ours)
    run("dwidenoise", scan, theirs, "-mask", mask_file, "-force")
    removed = [(upright(scan) - upright(file))[upright(mask_file) > 0].ravel() for file in (ours, theirs)]
    print(f"brain60: the noise that is removed correlates at {np.corrcoef(removed)[0, 1]:.4f}")


def lines(bench: Bench) -> None:
    folder, fod, count = phantom(bench), phantom_fit(bench) / "wm.nii", 20000
    anatomy, mask, atlas = (folder / f"{name}.nii" for name in ("5tt", "mask", "atlas"))
    first, second, ours = (bench.work / f"act-{name}.tck" for name in ("1", "2", "ours"))
    seeding = ["-act", anatomy, "-seed_image", mask, "-select", count]
    seconds = min(seconds_to_run("tckgen", fod, file, *seeding, "-force") for file in (first, second))
    seeding = ["--act", anatomy, "--seed-image", mask, "--select", count]
    speed = seconds / seconds_to_run(*bench.command("track", fod, ours), "--algorithm", "ifod2", *seeding)
    ratio, length, distance = agreement(read_lines(ours), read_lines(first), read_lines(second), mask)[2:]
    print(f"ifod2 with ACT: density {ratio:.3f}, length {length:.3f}, angles {distance:.3f}; {speed:.1f} times as fast")
    weights = [bench.work / name for name in ("tcksift2.txt", "weights.txt")]
    seconds = seconds_to_run("tcksift2", first, fod, weights[0], "-act", anatomy, "-force")
    speed = seconds / seconds_to_run(*bench.command("weigh", first, weights[1]), "--fod", fod, "--act", anatomy)
    correlation = np.corrcoef([np.loadtxt(file) for file in weights])[0, 1]
    print(f"SIFT2: the weights correlate at {correlation:.4f}; {speed:.1f} times as fast")
    matrices = [bench.work / name for name in ("tck2connectome.csv", "connectome.csv")]
    run("tck2connectome", first, atlas, matrices[0], "-force")
    run(*bench.command("connectome", first, matrices[1]), "--atlas", atlas)
    theirs, own = (np.loadtxt(file, delimiter=",") for file in matrices)
    print(f"Connectome: {np.count_nonzero(theirs != own)} cells differ, of {theirs.sum():.0f} lines")


def true_connectome(bench: Bench) -> None:
    for seed in (None, 77):
        folder, weighed, counted = phantom(bench, seed), bench.work / "weighed.csv", bench.work / "counted.csv"
        atlas = ["--atlas", folder / "atlas.nii"]
        tracts = bench.work / "default.trx"
        bench.track(folder / "dwi.nii", tracts, "--seeds", 60000, "--weigh", *atlas, "--connectome", weighed)
        run(*bench.command("connectome", tracts, counted), *atlas, "--edges", "count")
        for matrix in (counted, weighed):
            print(f"{folder.name}, {matrix.stem}:", json.loads(phantom_tool(bench, "score", folder, matrix)))


def fluid(bench: Bench) -> None:
    scan, tracts = bench.brain / "dwi.nii.gz", bench.work / "default.tck"
    run(*bench.command("fit", scan, "tensor"))
    bench.track(scan, tracts)
    diffusivity, affine = load(bench.work / "tensor" / "md.nii.gz")
    voxels = (np.rint(apply_affine(np.linalg.inv(affine), line)).astype(int) for line in read_lines(tracts))
    share = np.mean([diffusivity[tuple(places.T)].max() > 0.002 for places in voxels])
    print(f"brain60: {share:.1%} of the default lines enter a voxel with a mean diffusivity over 0.002 mm²/s")


def registration(bench: Bench) -> None:
    folder, moved, matrix = bench.data / "diffusion" / "prisma", bench.work / "moved.nii", bench.work / "matrix.txt"
    values, affine = load(folder / "t1.nii.gz")
    points = np.argwhere(values > values.mean())[::500]
    centre = apply_affine(affine, points).mean(axis=0)
    rng = np.random.default_rng(1)
    landed = []
    for degrees, distance in ((0, 0), (15, 20), (15, 20), (15, 20), (35, 80)):
        axis, way = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
        turn = Rotation.from_rotvec(axis * np.radians(degrees)).as_matrix()
        placed = from_matvec(turn, centre - turn @ centre + way * distance) @ affine
        nib.save(nib.Nifti1Image(values.astype(np.float32), placed), moved)
        seconds = seconds_to_run(*bench.command("register", moved, matrix), "--to", folder / "dwi.nii.gz")
        landed.append(apply_affine(np.loadtxt(matrix) @ placed, points))
        error = np.linalg.norm(landed[-1] - landed[0], axis=1).max()
        print(f"A T1 moved by {degrees}° and {distance} mm lands within {error:.2f} mm, in {seconds:.1f} s")


def main() -> None:
    bench = parse_arguments(__doc__)
    parts: dict[str, Callable[[Bench], None]] = {
        "tissues": tissues,
        "denoising": denoising,
        "lines": lines,
        "phantom": true_connectome,
        "fluid": fluid,
        "registration": registration,
    }
    for name in filter(bench.wants, parts):
        parts[name](bench)


if __name__ == "__main__":
    main()
