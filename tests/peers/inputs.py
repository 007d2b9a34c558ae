"""Generated inputs of any size, for the benchmarks."""

from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
from common import Array, Bench, load, run
from scipy.ndimage import gaussian_filter


def smooth_noise(side: int) -> Array:
    """Floats of noise, smoothed at sigma 2, that join up when tiled."""
    noise = np.random.default_rng(1).standard_normal((side,) * 3, np.float32)
    return np.asarray(gaussian_filter(noise, 2, mode="wrap"))


def write_tiled(path: Path, block: Array, side: int) -> Path:
    tiled = np.pad(block.T, [(0, max(side - length, 0)) for length in block.T.shape], mode="wrap")
    nib.save(nib.Nifti1Image(tiled[:side, :side, :side].T, np.eye(4)), path)
    return path


def write_noise(bench: Bench, side: int) -> Path:
    return write_tiled(bench.work / "noise.nii", (10000 * smooth_noise(256)).astype(np.int16), side)


def write_vessels(bench: Bench, side: int) -> Path:
    """Copies of the tracing demo, side by side."""
    path = bench.work / "vessels.nii"
    run(*bench.command("convert", "demo:trace", path))
    return write_tiled(path, load(path)[0].clip(0, 255).astype(np.uint8), side)


def write_projections(bench: Bench, side: int, slices: int) -> Path:
    """A Data Exchange scan of a rod off the axis, from as many angles as it is wide, and each slice denser."""
    degrees = np.arange(side) * 180 / side
    across = (np.arange(side) - side // 2) / side - 0.2 * np.cos(np.radians(degrees))[:, None]
    chords = np.sqrt(np.maximum(0.04 - across**2, 0)).astype(np.float32)
    path = bench.work / "scan.h5"
    with h5py.File(path, "w") as file:
        file["exchange/data"] = chords[:, None] * np.linspace(1, 2, slices, dtype=np.float32)[:, None]
        file["exchange/theta"] = degrees
    return path


def write_diffusion(bench: Bench, side: int) -> Path:
    """brain60 on a finer grid, 1.2 times as long as it is wide and high, with its volumes repeated up to 288."""
    values, affine = load(bench.brain / "dwi.nii.gz")
    shape = (side, round(1.2 * side), side)
    volumes = np.arange(288) % values.shape[3]
    fine = values.astype(np.int16).T[volumes]
    for axis, length in enumerate(shape):
        fine = fine.take(np.arange(length) * values.shape[axis] // length, 3 - axis)
    path = bench.work / "dwi.nii"
    nib.save(nib.Nifti1Image(fine.T, affine @ np.diag([*np.divide(values.shape[:3], shape), 1])), path)
    for ending in (".bval", ".bvec"):
        np.savetxt(path.with_suffix(ending), np.loadtxt(bench.brain / f"dwi{ending}", ndmin=2)[:, volumes])
    return path
