"""FDK and SIRT beside ASTRA's, on a GPU; and with the part "fan", the real fan-beam scan, which needs only the CPU."""

import importlib
import subprocess
from types import ModuleType

import h5py
import numpy as np
from common import Bench, load, parse_arguments, seconds_of

SIDE = 1024


def compare_fan(bench: Bench, astra: ModuleType) -> None:
    scan = bench.data / "tomo" / "htc2022_ta_60deg.h5"
    with h5py.File(scan) as file:
        sinogram, degrees = file["exchange/data"][:, 0], file["exchange/theta"][:]
    width, voxel = sinogram.shape[1], 0.2 * 410.66 / 553.74
    options = ("--source-object", 410.66, "--source-detector", 553.74, "--detector-pixel", 200, "--method", "sirt")
    # ASTRA's axis lies between two voxels.
    where = ("--center", (width - 1) / 2, "--offset", "0.5,0.5", "--values", "attenuation")
    bench.report_of("reconstruct", scan, bench.work / "fan.nii", *options, *where)
    angles = np.radians(degrees)
    way, depth = np.c_[np.cos(angles), np.sin(angles)], np.c_[np.sin(angles), -np.cos(angles)]
    rays = astra.create_proj_geom("fanflat_vec", width, np.c_[-depth * 410.66 / voxel, 0 * way, way])
    grid = astra.create_vol_geom(width, width)
    result = astra.data2d.create("-vol", grid)
    job = astra.astra_dict("SIRT") | {
        "ProjectorId": astra.create_projector("line_fanflat", rays, grid),
        "ProjectionDataId": astra.data2d.create("-sino", rays, sinogram),
        "ReconstructionDataId": result,
        "option": {"MinConstraint": 0},
    }
    astra.algorithm.run(astra.algorithm.create(job), 200)
    theirs, ours = astra.data2d.get(result), load(bench.work / "fan.nii")[0].squeeze().T
    print(f"htc2022: {np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.1%} from ASTRA's SIRT")


def compare_speed(bench: Bench, astra: ModuleType) -> None:
    subprocess.run([bench.benchmarks, "cone", str(SIDE)], check=True)
    cupy = importlib.import_module("cupy")
    angles = np.arange(SIDE) * 2 * np.pi / SIDE
    rays = astra.create_proj_geom("cone", 1, 1, SIDE, SIDE, angles, 4 * SIDE, 0)
    grid = astra.create_vol_geom(SIDE, SIDE, SIDE)
    arrays = [cupy.ones((SIDE,) * 3, np.float32) for _ in range(2)]
    volume, sinograms = astra.data3d.link("-vol", grid, arrays[0]), astra.data3d.link("-sino", rays, arrays[1])
    for name, key in (("FP3D", "VolumeDataId"), ("BP3D", "ReconstructionDataId"), ("FDK", "ReconstructionDataId")):
        job = astra.algorithm.create(astra.astra_dict(f"{name}_CUDA") | {key: volume, "ProjectionDataId": sinograms})
        seconds = min(seconds_of(lambda: astra.algorithm.run(job)) for _ in range(2))  # noqa: B023
        print(f"| ASTRA's {name} | {1000 * seconds:.0f} | |", flush=True)


def main() -> None:
    bench = parse_arguments(__doc__)
    astra = importlib.import_module("astra")
    for name, compare in (("fan", compare_fan), ("speed", compare_speed)):
        if bench.wants(name):
            compare(bench, astra)


if __name__ == "__main__":
    main()
