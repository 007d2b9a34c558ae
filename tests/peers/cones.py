"""FDK and SIRT beside ASTRA's, on a GPU; and with the part "fan", the real fan-beam scan, which needs only the CPU."""

import importlib
import subprocess
from types import ModuleType

import h5py
import numpy as np
import tifffile
from common import Array, Bench, load, parse_arguments, seconds_of

SIDE = 1024
# Each is x, y, z, radius and value. They are symmetric in z.
SPHERES = ((0, 0, 0, 48, 0.02), (20, 8, 0, 12, 0.01), (-15, 18, 20, 9, -0.01), (-15, 18, -20, 9, -0.01))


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


def spheres_through(sources: Array, pixels: Array) -> Array:
    """Return the exact line integrals from sources to pixels."""
    rays = (pixels - sources) / np.linalg.norm(pixels - sources, axis=-1, keepdims=True)
    total = np.zeros(rays.shape[:-1], np.float32)
    for *centre, radius, value in SPHERES:
        misses = np.sum(np.cross(centre - sources, rays) ** 2, axis=-1)
        total += 2 * value * np.sqrt(np.maximum(radius**2 - misses, 0))
    return total


def error_of(volume: Array) -> float:
    """The relative L2 error of the cube around the axis, away from surfaces, in the best of the 8 turns and flips."""
    cube = volume[tuple(slice(side // 2 - 50, side // 2 + 51) for side in volume.shape)]
    places = np.moveaxis(np.indices(cube.shape)[::-1], 0, -1) - 50
    depths = [radius - np.linalg.norm(places - centre, axis=-1) for *centre, radius, _ in SPHERES]
    truth = sum(sphere[-1] * (depth > 0) for sphere, depth in zip(SPHERES, depths, strict=True))
    counted = np.all(np.abs(depths) > 2, axis=0) & (depths[0] > 0)
    turns = [np.rot90(side, turn, (1, 2)) for side in (cube, cube[:, ::-1]) for turn in range(4)]
    return float(min(np.linalg.norm((turn - truth)[counted]) for turn in turns) / np.linalg.norm(truth[counted]))


def compare_accuracy(bench: Bench, astra: ModuleType) -> None:
    """The source is 400 pixels from the axis. ASTRA has no weights for an offset detector, and is given them."""
    for name, degrees, left in (("full", 360, 64), ("short", 200, 64), ("offset", 360, 16)):
        angles = np.radians(np.arange(degrees))
        way, depth = (
            np.c_[x, y, 0 * x] for x, y in ((np.cos(angles), np.sin(angles)), (-np.sin(angles), np.cos(angles)))
        )
        across = np.arange(-64, 65)
        pixels = across[:, None] * way[:, None, None] + across[:, None, None] * np.array([0, 0, 1])
        views = spheres_through(-400 * depth[:, None, None], pixels)
        tifffile.imwrite(bench.work / "spheres.tif", views[..., 64 - left :])
        geometry = ("--source-object", 400, "--source-detector", 800, "--detector-pixel", 2000, "--center", left)
        options = ("--angles", f"0:{degrees - 1}", "--values", "attenuation", "--layout", "projections")
        bench.report_of("reconstruct", bench.work / "spheres.tif", bench.work / "cone.nii", *geometry, *options)
        print(f"| {name.title()} | {error_of(load(bench.work / 'cone.nii')[0].T):.4f}", end=" ", flush=True)
        if left < 64:
            views *= 1 + np.sin(np.pi / 2 * np.clip(across / left, -1, 1)).astype(np.float32)
        rays = astra.create_proj_geom("cone", 1, 1, 129, 129, angles, 400, 0)
        result = astra.data3d.create("-vol", astra.create_vol_geom(129, 129, 129))
        job = astra.astra_dict("FDK_CUDA") | {
            "ProjectionDataId": astra.data3d.create("-sino", rays, np.ascontiguousarray(views.swapaxes(0, 1))),
            "ReconstructionDataId": result,
            "option": {"ShortScan": degrees < 360},
        }
        astra.algorithm.run(astra.algorithm.create(job))
        print(f"| {error_of(astra.data3d.get(result)):.4f} |")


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
    for name, compare in (("fan", compare_fan), ("accuracy", compare_accuracy), ("speed", compare_speed)):
        if bench.wants(name):
            compare(bench, astra)


if __name__ == "__main__":
    main()
