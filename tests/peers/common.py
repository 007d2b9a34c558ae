"""What the comparisons with other tools share."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parents[2]


def run(*words: object, environment: dict[str, str] | None = None) -> str:
    """Run a program, and return what it prints."""
    done = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        text=True,
        env=os.environ | (environment or {}),
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{words[0]} failed: {done.stderr}")
    return done.stdout


def load(path: Path) -> tuple[Array, Array]:
    """Return an image's values and its affine."""
    image: Any = nib.load(path)
    return image.get_fdata(), image.affine


@dataclass(frozen=True)
class Bench:
    """Where the program, the data and the results are."""

    voxloom: Path
    data: Path
    work: Path
    only: list[str]
    tables: dict[tuple[object, ...], str] = field(default_factory=dict)

    @property
    def brain(self) -> Path:
        return self.data / "diffusion" / "brain60"

    @property
    def benchmarks(self) -> Path:
        return self.voxloom.with_name("voxloom_benchmark")

    def command(self, name: str, source: Path | str, output: Path | str) -> list[object]:
        """Return the words of one of voxloom's commands. A relative output is in the work folder."""
        return [self.voxloom, name, source, "-o", self.work / output, "--force"]

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only

    def report_of(self, command: str, source: Path, output: Path, *options: object) -> dict[str, Any]:
        """Run one of voxloom's commands, and return its report."""
        report = self.work / "report.json"
        run(*self.command(command, source, output), "--report", report, *options)
        return dict(json.loads(report.read_text()))

    def track(self, source: Path, output: Path, *options: object) -> dict[str, Any]:
        return self.report_of("track", source, output, *options)

    def benchmark(self, *words: object) -> str:
        """Run voxloom_benchmark, once for the same words, and keep what it prints in the work folder."""
        if words not in self.tables:
            self.tables[words] = run(self.benchmarks, *words)
            (self.work / f"{words[0]}.md").write_text(self.tables[words])
        return self.tables[words]

    def whole_image_mask(self) -> Path:
        """A mask of every voxel, for peers that stop by a map alone."""
        values, affine = load(self.brain / "mask.nii.gz")
        path = self.work / "everywhere.nii"
        nib.save(nib.Nifti1Image(np.ones(values.shape, np.uint8), affine), path)
        return path


def short(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


@dataclass(frozen=True)
class Row:
    """A figure beside a peer's. The ratio says how many times as fast Voxloom is."""

    job: str
    figure: float
    unit: str
    peer: str
    time_peer: Callable[[], float]
    share: str = ""

    def __str__(self) -> str:
        try:
            theirs = self.time_peer()
            ratio = theirs / self.figure if self.unit in ("ms", "s") else self.figure / theirs
            beside = f"{self.peer}: {short(theirs)} | {short(ratio)}"
        except ImportError as error:
            beside = f"{self.peer}: {error.name} is missing |"
        return f"| {self.job} | {short(self.figure)} {self.unit} | {beside} |" + (self.share and f" {self.share} |")


def print_rows(bench: Bench, title: str, parts: Mapping[str, Callable[[], list[Row]]], *more_titles: str) -> None:
    """Print a table of the parts that are wanted."""
    titles = [title, "Voxloom", "Peer", "Ratio", *more_titles]
    print(f"\n| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|")
    for name in filter(bench.wants, parts):
        try:
            for row in parts[name]():
                print(row, flush=True)
        except ImportError as error:
            print(f"| {name} | | {error.name} is missing |" + " |" * (len(titles) - 3))


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timed(bench: Bench, command: str, source: Path, output: str, *options: object) -> tuple[float, dict[str, Any]]:
    """Return the seconds from the program's start to its end, and its report."""
    reports = []
    seconds = seconds_of(lambda: reports.append(bench.report_of(command, source, bench.work / output, *options)))
    stages = {stage: round(taken, 2) for stage, taken in reports[0]["seconds"].items()}
    print(f"{command}: {seconds:.2f} s, {reports[0]['peak_host_bytes'] / 2**30:.1f} GiB, {stages}", flush=True)
    return seconds, reports[0]


def parse_arguments(description: str | None) -> Bench:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help="the parts to run; all by default")
    parser.add_argument("--voxloom", type=Path, default=ROOT / "build" / "bin" / "voxloom")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("VOXLOOM_TEST_DATA", ROOT.parent / "shared" / "data")
    )
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "peers", help="where results are kept")
    arguments = parser.parse_args()
    bench = Bench(**vars(arguments) | {"work": arguments.work.resolve()})
    bench.work.mkdir(parents=True, exist_ok=True)
    return bench


def seeds_in(mask: Array, count: int, rng_seed: int) -> Array:
    """Return voxel coordinates spread evenly over a mask."""
    rng = np.random.default_rng(rng_seed)
    voxels = np.argwhere(mask > 0)
    return np.asarray(voxels[rng.integers(len(voxels), size=count)] + rng.uniform(-0.5, 0.5, (count, 3)))
