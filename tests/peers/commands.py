"""Time each job from its file to its result, beside a peer that does the same. table.py prints these rows too.

Voxloom's time has the start of its process and of the GPU in it. That of a peer in Python lacks its imports.
"""

import importlib
import shutil
from collections.abc import Callable
from functools import partial

import inputs
import nibabel as nib
import numpy as np
from common import Bench, Row, load, parse_arguments, print_rows, run, seconds_of


def seconds_for(bench: Bench, name: str, source: object, output: str, *options: object) -> float:
    return seconds_of(lambda: run(*bench.command(name, str(source), output), *options))


def timer_of(work: Callable[[], object], *modules: str) -> Callable[[], float]:
    def timer() -> float:
        for module in modules:
            importlib.import_module(module)
        return seconds_of(work)

    return timer


def tracking(bench: Bench) -> list[Row]:
    scan, mask, lines = bench.brain / "dwi.nii.gz", bench.brain / "mask.nii.gz", 20_000

    def mrtrix() -> None:
        if not shutil.which("tckgen"):
            raise ImportError(name="MRtrix3")
        fod, table = bench.work / "peer.mif", ("-grad", bench.brain / "dwi_world.b")
        run("dwi2fod", "csd", scan, bench.brain / "response.txt", fod, *table, "-mask", mask, "-force")
        run("tckgen", fod, bench.work / "peer.tck", "-seed_image", mask, "-mask", mask, *counting, "-force")

    counting = ("-seeds", lines, "-select", 0)
    options = ("--algorithm", "ifod2", "--deconvolution", "csd", "--mask", mask, "--seeds", lines)
    ours = seconds_for(bench, "track", scan, "lines.tck", *options)
    return [Row(f"`track`, brain60 by CSD and {lines:,} `ifod2` seeds", ours, "s", "MRtrix3", timer_of(mrtrix))]


def segmenting(bench: Bench) -> list[Row]:
    source = inputs.write_noise(bench, 256)

    def scikit_image() -> None:
        from skimage.segmentation import watershed

        values, affine = load(source)
        nib.save(nib.Nifti1Image(watershed(-values, connectivity=3), affine), bench.work / "peer.nii")

    ours = seconds_for(bench, "segment", source, "labels.nii")
    return [Row("`segment`, 256³", ours, "s", "scikit-image", timer_of(scikit_image, "skimage.segmentation"))]


def tracing(bench: Bench) -> list[Row]:
    source = bench.data / "tubes" / "OP_1.tif"

    def scikit_image() -> None:
        import tifffile
        from skimage import filters, morphology

        ridges = filters.sato(tifffile.imread(source).astype(np.float32), sigmas=(1.5,), black_ridges=False)
        np.savetxt(bench.work / "peer.txt", np.argwhere(morphology.skeletonize(ridges > filters.threshold_li(ridges))))

    ours = seconds_for(bench, "trace", source, "cell.swc")
    peer = timer_of(scikit_image, "tifffile", "skimage.filters", "skimage.morphology")
    return [Row("`trace`, DIADEM's OP_1", ours, "s", "scikit-image's ridges and skeleton", peer)]


def reconstructing(bench: Bench, side: int = 1024, slices: int = 16) -> list[Row]:
    source = inputs.write_projections(bench, side, slices)

    def backproject() -> None:
        astra, h5py = map(importlib.import_module, ("astra", "h5py"))
        with h5py.File(source) as file:
            sinograms, angles = file["exchange/data"][:].swapaxes(0, 1), np.radians(file["exchange/theta"][:])
        rays, grid = astra.create_proj_geom("parallel", 1, side, angles), astra.create_vol_geom(side, side)
        projector = astra.create_projector("cuda" if astra.use_cuda() else "linear", rays, grid)
        method = "FBP_CUDA" if astra.use_cuda() else "FBP"
        volume = np.stack([astra.create_reconstruction(method, projector, rows)[1] for rows in sinograms])
        nib.save(nib.Nifti1Image(volume.T, np.eye(4)), bench.work / "peer.nii")

    ours = seconds_for(bench, "reconstruct", source, "slices.nii", "--center", side // 2, "--values", "attenuation")
    return [Row(f"`reconstruct`, {slices} slices of {side}²", ours, "s", "ASTRA", timer_of(backproject, "astra"))]


def print_table(bench: Bench) -> None:
    jobs = {"track": tracking, "segment": segmenting, "trace": tracing, "reconstruct": reconstructing}
    print_rows(bench, "Whole command", {name: partial(job, bench) for name, job in jobs.items()})


if __name__ == "__main__":
    print_table(parse_arguments(__doc__))
