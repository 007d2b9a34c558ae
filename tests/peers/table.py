"""Run every engine beside its peer on a GPU, as kernels and as a whole command, for docs/performance.md.

A peer that is not installed is named as missing, and so is the share of the limit without Nsight Compute. The
benchmarks' whole tables and the profiles stay in the work folder.
"""

import csv
import importlib
import re
import shutil
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import commands
import inputs
import numpy as np
from common import Bench, Row, parse_arguments, print_rows, run

DURATION = "gpu__time_duration.sum"
UNITS = {
    "sm__throughput.avg.pct_of_peak_sustained_elapsed": "compute",
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": "memory",
}


def figure_in(table: str, title: str) -> float:
    """Return the first number of the last row whose title starts so."""
    return float(re.findall(rf"^\| {re.escape(title)}[^|]*\| ([\d.]+)", table, re.MULTILINE)[-1])


def share_of_limit(bench: Bench, name: str, kernels: str, *command: object) -> str:
    """Of the kernels that match, take the one with the most time, and return how busy its busiest unit is."""
    if not shutil.which("ncu"):
        return "ncu is missing"
    log = bench.work / f"{name}.csv"
    metrics = ",".join([DURATION, *UNITS])
    options = ["--csv", "--page", "raw", "--print-units", "base", "--clock-control", "none", "--launch-count", 100]
    matching = ["--kernel-name-base", "demangled", "--kernel-name", f"regex:{kernels}"]
    run("ncu", *options, *matching, "--metrics", metrics, "--log-file", log, *command)
    launches = defaultdict(list)
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')):
        if row["ID"]:
            launches[row["Kernel Name"]].append([float(row[key].replace(",", "")) for key in (DURATION, *UNITS)])
    longest = np.array(max(launches.values(), key=lambda rows: sum(row[0] for row in rows)))
    shares = np.average(longest[:, 1:], axis=0, weights=longest[:, 0])
    return f"{shares.max():.0f}% of {list(UNITS.values())[shares.argmax()]}"


def milliseconds_on_gpu(work: Callable[[], object]) -> float:
    import cupy

    times = []
    for _ in range(9):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        work()
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def time_scikit_image() -> float:
    from skimage.segmentation import watershed

    relief = -inputs.smooth_noise(256)
    start = time.perf_counter()
    watershed(relief, connectivity=3)
    return 1000 * (time.perf_counter() - start)


def time_cupy() -> float:
    import cupy
    from cupyx.scipy.ndimage import distance_transform_edt, gaussian_filter

    values = gaussian_filter(cupy.random.standard_normal((512,) * 3, cupy.float32), 2)
    return milliseconds_on_gpu(
        lambda: distance_transform_edt(gaussian_filter(values, 2, mode="nearest") > 0, float64_distances=False)
    )


def time_tomocupy(side: int = 2048, slices: int = 16) -> float:
    """Its fastest method, the log-polar one, with its filter on rows padded to twice their width, as ours are."""
    import cupy
    from tomocupy.reconstruction.fbp_filter import FBPFilter
    from tomocupy.reconstruction.lprec import LpRec

    method = LpRec(side, side, slices, cupy.arange(side, dtype="float32") * np.pi / side, "float32")
    ramp = FBPFilter(2 * side, side, slices, "float32")
    weights = cupy.tile(cupy.fft.rfftfreq(2 * side) / side, (slices, 1)).astype("complex64")
    padded = cupy.random.random((slices, side, 2 * side), "float32")
    sinograms = cupy.random.random((slices, side, side), "float32")
    volume = cupy.zeros_like(sinograms)

    def reconstruct() -> None:
        ramp.filter(padded, weights, cupy.cuda.get_current_stream())
        method.backprojection(volume, sinograms, cupy.cuda.get_current_stream())

    return milliseconds_on_gpu(reconstruct) / slices


def tracking(bench: Bench) -> list[Row]:
    import speed_gpu

    def rate(side: Callable[[Bench, str], tuple[int, float]], algorithm: str) -> float:
        points, seconds = side(bench, algorithm)
        return points / seconds / 1e6

    return [
        Row(
            f"Track, `{algorithm}`",
            rate(speed_gpu.time_voxloom, algorithm),
            "million points/s",
            "cuslines",
            partial(rate, speed_gpu.time_cuslines, algorithm),
            share_of_limit(
                bench, algorithm, "followKernel", bench.benchmarks, *speed_gpu.benchmark_words(bench, algorithm)
            ),
        )
        for algorithm in ("prob", "ptt")
    ]


def segmenting(bench: Bench) -> list[Row]:
    small = figure_in(bench.benchmark("segment", 256), "The watershed at 26")
    chain = figure_in(bench.benchmark("segment"), "of which relief")
    command = bench.command("segment", inputs.write_noise(bench, 512), "labels.nii")
    flooding = share_of_limit(bench, "watershed", ".", *command)
    filtering = share_of_limit(bench, "nuclei", "Blur|Search|Distance|Envelope", *command, "--preset", "grains")
    return [
        Row("Segment, the watershed of 256³", small, "ms", "scikit-image, on a CPU", time_scikit_image, flooding),
        Row("Segment, smoothing and distances of 512³", chain, "ms", "CuPy", time_cupy, filtering),
    ]


def tracing(bench: Bench) -> list[Row]:
    table = bench.benchmark("trace", bench.data / "tubes")
    ours, theirs = (figure_in(table, title) / 1000 for title in ("Stepping", "The baseline"))
    share = share_of_limit(
        bench, "trace", "runTracerJobs", *bench.command("trace", inputs.write_vessels(bench, 256), "a.swc")
    )
    return [Row("Trace, stepping in 512³", ours, "thousand steps/s", "a read-back a search", lambda: theirs, share)]


def reconstructing(bench: Bench) -> list[Row]:
    table = bench.benchmark("reconstruct")
    command = bench.command("reconstruct", inputs.write_projections(bench, 2048, 16), "slices.nii")
    return [
        Row(
            f"Reconstruct, {method}, a 2048² slice",
            figure_in(table, method.capitalize()),
            "ms",
            peer,
            time_peer,
            share_of_limit(bench, method, ".", *command, "--method", method.lower()),
        )
        for method, peer, time_peer in (
            ("direct", "silx's method", partial(figure_in, table, "The baseline")),
            ("Fourier", "tomocupy", partial(time_tomocupy)),
        )
    ]


def calling(bench: Bench) -> list[Row]:
    """The watershed of an array that is on the GPU, from the call until the labels are there too."""
    import cupy

    voxloom = importlib.import_module("voxloom")

    values = cupy.tile(cupy.asarray(inputs.smooth_noise(256)), (2, 2, 2))
    ours = milliseconds_on_gpu(lambda: cupy.from_dlpack(voxloom.segment(values).labels))
    window = partial(figure_in, bench.benchmark("segment"), "The watershed at 26")
    return [Row("Python, the watershed of a 512³ CuPy array", ours, "ms", "the window", window, "as above")]


def main() -> None:
    bench = parse_arguments(__doc__)
    jobs = {
        "track": tracking,
        "segment": segmenting,
        "python": calling,
        "trace": tracing,
        "reconstruct": reconstructing,
    }
    kernels = {name: partial(job, bench) for name, job in jobs.items()}
    print_rows(bench, "Job", kernels, "Main kernel's share of the limit")
    commands.print_table(bench)


if __name__ == "__main__":
    main()
