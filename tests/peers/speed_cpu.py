"""Time det and prob on the CPU beside MRtrix3's SD_STREAM and iFOD1, on the same cores, from start to exit."""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nibabel as nib
from common import parse_arguments, run

SEEDS = 50000


def points_per_second(track: Callable[[], object], output: Path) -> float:
    rates = []
    for _ in range(3):
        start = time.perf_counter()
        track()
        seconds = time.perf_counter() - start
        rates.append(nib.streamlines.load(output).streamlines.total_nb_rows / seconds)
    return float(statistics.median(rates))


def main() -> None:
    bench = parse_arguments(__doc__)
    fod, seeds, mask = (bench.brain / f"{name}.nii.gz" for name in ("fod_mrtrix", "seed_wm", "mask"))
    output = bench.work / "speed.tck"
    threads = len(os.sched_getaffinity(0))
    print(f"| Algorithm, {threads} threads | Million points/s | MRtrix3 | Ratio |\n| --- | --- | --- | --- |")
    for algorithm, peer in (("det", "SD_STREAM"), ("prob", "iFOD1")):
        options = f"--device cpu --threads {threads} --algorithm {algorithm} --seeds {SEEDS}"
        options += " --step 1 --max-angle 45 --min-length 10 --max-length 250"
        ours = points_per_second(
            partial(bench.track, fod, output, "--seed-image", seeds, "--mask", mask, *options.split()), output
        )
        options = f"-nthreads {threads} -algorithm {peer} -seeds {SEEDS} -select 0"
        options += " -step 1 -angle 45 -cutoff 0.1 -minlength 10 -maxlength 250 -force"
        theirs = points_per_second(
            partial(run, "tckgen", fod, output, "-seed_image", seeds, "-mask", mask, *options.split()), output
        )
        print(f"| {algorithm} | {ours / 1e6:.2f} | {theirs / 1e6:.2f} ({peer}) | {ours / theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()
