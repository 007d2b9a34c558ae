"""Time the tracking kernels beside those of cuslines, at equal settings, on 100,000 seeds in brain60.

Each side's time runs from launching a kernel until it has finished. Ours includes packing the lines.

cuslines 2.2.3 gives its kernels host addresses of texture handles, which faults on a GPU that cannot read host memory.
The handles are copied to the GPU here; its kernels are as released.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, SupportsInt

import cuslines
import numpy as np
from common import Bench, load, parse_arguments, seeds_in
from cuda.bindings import runtime
from cuda.core import launch
from cuslines.cuda_python import cu_direction_getters
from dipy.core.gradients import gradient_table
from dipy.data import default_sphere
from dipy.reconst.shm import sh_to_sf

SEEDS = 100000
# Million points/s on an H100 at these settings, from GPUStreamlines b1a7812 with its memory faults mended.
RECORDED = {"prob": 201, "ptt": 2.8, "csa-boot": 8.0, "opdt-boot": 6.7}
# What cuslines does by default, in voxloom's options and in 3 mm voxels.
SETTINGS = [
    "step=1.5",
    "max-angle=60",
    "stop-threshold=0.1",
    "every-peak=true",
    "peak-threshold=0.25",
    "peak-separation=45",
    "cutoff=0",
    "relative-cutoff=0.05",
    "min-length=0",
    "max-length=750",
    "substeps=20",
    "probe-length=2.25",
    "probe-quality=4",
    "min-radius=0.75",
    f"seeds={SEEDS}",
]


def direction_getter(bench: Bench, algorithm: str) -> tuple[Any, Any]:
    if algorithm.endswith("boot"):
        table = gradient_table(np.loadtxt(bench.brain / "dwi.bval"), bvecs=np.loadtxt(bench.brain / "dwi.bvec").T)
        boot = cuslines.BootDirectionGetter
        return (boot.from_dipy_csa if algorithm == "csa-boot" else boot.from_dipy_opdt)(table, default_sphere), load(
            bench.brain / "dwi.nii.gz"
        )[0]
    amplitudes = sh_to_sf(load(bench.brain / "fod_dipy.nii.gz")[0], default_sphere, sh_order_max=8).clip(min=0)
    return cuslines.PttDirectionGetter(
        probe_quality=4
    ) if algorithm == "ptt" else cuslines.ProbDirectionGetter(), amplitudes


def copy_to_device(texture: SupportsInt) -> int:
    handle = np.array([int(texture)], np.uint64)
    _, address = runtime.cudaMalloc(handle.nbytes)
    runtime.cudaMemcpy(address, handle.ctypes.data, handle.nbytes, runtime.cudaMemcpyKind.cudaMemcpyHostToDevice)
    return int(address)


def move_handles_to_device(objects: list[Any]) -> None:
    addresses = {item.getPtr(): copy_to_device(item) for item in objects if hasattr(item, "getPtr")}

    def launch_with_handles(*arguments: object) -> None:
        launch(*(addresses.get(item, item) if isinstance(item, int) else item for item in arguments))

    cu_direction_getters.launch = launch_with_handles


def time_cuslines(bench: Bench, algorithm: str) -> tuple[int, float]:
    getter, data = direction_getter(bench, algorithm)
    seconds: list[float] = []

    def timed(call: Callable[..., None]) -> Callable[..., None]:
        def wrapper(*arguments: object) -> None:
            runtime.cudaDeviceSynchronize()
            start = time.perf_counter()
            call(*arguments)
            runtime.cudaDeviceSynchronize()
            seconds[-1] += time.perf_counter() - start

        return wrapper

    getter.getNumStreamlines = timed(getter.getNumStreamlines)
    getter.generateStreamlines = timed(getter.generateStreamlines)
    seeds = seeds_in(load(bench.brain / "seed_wm.nii.gz")[0], SEEDS, 1)
    anisotropy = load(bench.brain / "fa.nii.gz")[0]
    with cuslines.Tracker(
        getter, data, anisotropy, 0.1, default_sphere.vertices, default_sphere.edges, sphere_symm=True, chunk_size=SEEDS
    ) as tracker:
        move_handles_to_device(tracker.metric_map_d + tracker.dataf_d + getattr(getter, "sphere_vertices_lut_d", []))
        for _ in range(3):
            seconds.append(0)
            tracker.seed_propagator.propagate(seeds)
        points = sum(len(line) for line in tracker.seed_propagator.as_generator())
    return points, statistics.median(seconds)


def benchmark_words(bench: Bench, algorithm: str) -> list[object]:
    source = bench.brain / ("dwi.nii.gz" if algorithm.endswith("boot") else "fod_mrtrix.nii.gz")
    files = [
        f"seed-image={bench.brain / 'seed_wm.nii.gz'}",
        f"stop-image={bench.brain / 'fa.nii.gz'}",
        f"mask={bench.whole_image_mask()}",
    ]
    return ["kernels", source, f"algorithm={algorithm}", *SETTINGS, *files]


def time_voxloom(bench: Bench, algorithm: str) -> tuple[int, float]:
    result = json.loads(bench.benchmark(*benchmark_words(bench, algorithm)))
    return result["points"], result["seconds"]


def main() -> None:
    bench = parse_arguments(__doc__)
    if cuslines.BACKEND != "cuda":
        raise SystemExit("cuslines has found no CUDA device.")
    print("| Algorithm | Million points | Million points/s | cuslines: million points | Million points/s | Ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for algorithm in filter(bench.wants, ("prob", "ptt", "csa-boot", "opdt-boot")):
        points, seconds = time_voxloom(bench, algorithm)
        ours = points / seconds / 1e6
        try:
            # A fault ends CUDA for the process that has it.
            with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
                peer_points, peer_seconds = pool.submit(time_cuslines, bench, algorithm).result()
            theirs, count = peer_points / peer_seconds / 1e6, f"{peer_points / 1e6:.1f}"
        except RuntimeError as error:
            print(f"cuslines failed on {algorithm}: {error}", file=sys.stderr)
            theirs, count = RECORDED[algorithm], "did not run; a recorded rate follows"
        print(f"| {algorithm} | {points / 1e6:.1f} | {ours:.1f} | {count} | {theirs:.1f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
