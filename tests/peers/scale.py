"""Run each engine at the usual size and far above it, and the large jobs again under --gpu-memory 6G.

It needs 64 GB of memory and 30 GB of disk. The part "lines" writes ten million lines from brain60.
"""

import filecmp
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import inputs
from common import Bench, parse_arguments


@dataclass(frozen=True)
class Job:
    command: str
    write_input: Callable[[Bench, int], Path]
    sides: tuple[int, ...]
    ending: str
    options: tuple[str, ...] = ()


JOBS = (
    Job("track", inputs.write_diffusion, (72, 145), ".tck", ("--algorithm", "prob", "--seeds", "100000")),
    Job("segment", inputs.write_noise, (512, 1024, 1300), ".nii"),
    Job("trace", inputs.write_vessels, (512, 1024), ".swc"),
    Job(
        "reconstruct",
        lambda bench, side: inputs.write_projections(bench, side, side),
        (512, 1024),
        ".nii",
        ("--values", "attenuation"),
    ),
)


def print_row(job: str, report: dict[str, Any], result: str = "") -> None:
    host, gpu = (report[f"peak_{side}_bytes"] / 2**30 for side in ("host", "gpu"))
    figures = f"{report['count']:,} | {report['seconds']['total']:.1f} | {host:.1f} | {gpu:.1f}"
    print(job, {stage: round(seconds, 2) for stage, seconds in report["seconds"].items()}, file=sys.stderr)
    print(f"| {job} | {report['device']} | {figures} | {result} |", flush=True)


def run_job(bench: Bench, job: Job) -> bool:
    """Return whether the limit left the results as they were."""
    free, limited = (bench.work / f"{name}{job.ending}" for name in ("free", "limited"))
    same = []
    for side in job.sides:
        source = job.write_input(bench, side)
        print_row(f"{job.command}, {side}", bench.report_of(job.command, source, free, *job.options))
        if side != job.sides[0]:
            report = bench.report_of(job.command, source, limited, *job.options, "--gpu-memory", "6G")
            same.append(filecmp.cmp(free, limited, shallow=False))
            print_row("under 6G", report, "the same bytes" if same[-1] else "DIFFERENT")
        for path in (source, free, limited):
            path.unlink(missing_ok=True)
    return all(same)


def main() -> int:
    bench = parse_arguments(__doc__)
    print("| Job and side | Device | Count | Seconds | Host, GiB | GPU, GiB | Result |\n" + "| --- " * 7 + "|")
    same = [run_job(bench, job) for job in JOBS if bench.wants(job.command)]
    if bench.wants("lines"):
        output = bench.work / "ten-million.tck"
        report = bench.track(bench.brain / "dwi.nii.gz", output, "--algorithm", "prob", "--select", 10**7)
        print_row("track, brain60", report, f"{output.stat().st_size / 1e9:.1f} GB")
        output.unlink()
    return 0 if all(same) else 1


if __name__ == "__main__":
    raise SystemExit(main())
