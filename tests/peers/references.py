"""Tractograms of brain60 by MRtrix3 and DIPY, with the voxloom options that match their settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
from common import Array, Bench, load, run, seeds_in
from dipy.core.gradients import gradient_table
from dipy.data import default_sphere
from dipy.direction import BootDirectionGetter
from dipy.reconst.shm import CsaOdfModel, OpdtModel, sh_to_sf
from dipy.tracking.local_tracking import LocalTracking
from dipy.tracking.stopping_criterion import ThresholdStoppingCriterion
from dipy.tracking.tracker import probabilistic_tracking, ptt_tracking
from nibabel.affines import apply_affine
from scipy.ndimage import map_coordinates

VOXEL = 3.0
LIMITS = (10, 250)
FA_THRESHOLD = 0.15


@dataclass(frozen=True)
class Seeding:
    name: str
    count: int
    sphere: tuple[float, float, float, float] | None = None

    def options(self, bench: Bench, prefix: str, joiner: str) -> list[object]:
        if self.sphere:
            return [f"{prefix}seed{joiner}sphere", ",".join(map(str, self.sphere))]
        return [f"{prefix}seed{joiner}image", bench.brain / "seed_wm.nii.gz"]

    def voxels(self, bench: Bench, rng_seed: int) -> Array:
        mask, affine = load(bench.brain / "seed_wm.nii.gz")
        if not self.sphere:
            return seeds_in(mask, self.count, rng_seed)
        cube = np.random.default_rng(rng_seed).uniform(-1, 1, (3 * self.count, 3))
        ball = cube[np.linalg.norm(cube, axis=1) <= 1][: self.count]
        return np.asarray(apply_affine(np.linalg.inv(affine), self.sphere[:3] + self.sphere[3] * ball))


def read_lines(path: Path) -> list[Array]:
    return list(nib.streamlines.load(path).streamlines)


def kept(path: Path, make: Callable[[], list[Array]]) -> list[Array]:
    """The peers are slow, so their lines are made once."""
    if not path.exists():
        nib.streamlines.save(nib.streamlines.Tractogram(make(), affine_to_rasmm=np.eye(4)), path)
    return read_lines(path)


def tckgen(bench: Bench, algorithm: str, seeding: Seeding, rng_seed: int) -> tuple[list[Array], Array]:
    """Return the lines, and a row for each of: its number, the seed's place in it, and the seed."""
    path = bench.work / f"{algorithm}-{seeding.name}-{rng_seed}.tck"
    if not path.exists():
        tensor = algorithm == "Tensor_Det"
        source = (
            [bench.brain / "dwi.nii.gz", "-grad", bench.brain / "dwi_world.b"]
            if tensor
            else [bench.brain / "fod_mrtrix.nii.gz"]
        )
        settings = f"-select 0 -seeds {seeding.count} -step 1 -angle 45 -cutoff 0.1"
        settings += f" -minlength {LIMITS[0]} -maxlength {LIMITS[1]} -nthreads 0"
        run(
            "tckgen",
            *source,
            path,
            "-algorithm",
            algorithm,
            "-mask",
            bench.brain / "mask.nii.gz",
            "-output_seeds",
            path.with_suffix(".csv"),
            *settings.split(),
            *seeding.options(bench, "-", "_"),
            environment={"MRTRIX_RNG_SEED": str(rng_seed)},
        )
    return read_lines(path), np.loadtxt(path.with_suffix(".csv"), delimiter=",", usecols=range(5))


def on_largest_peak(bench: Bench, lines: list[Array], rows: Array) -> tuple[list[Array], Array]:
    """SD_STREAM starts on a random peak: keep the lines, and seeds, that start on the largest."""
    fod, affine = load(bench.brain / "fod_mrtrix.nii.gz")
    seeds = rows[:, 2:]
    places = apply_affine(np.linalg.inv(affine), seeds).T
    terms = np.stack([map_coordinates(fod[..., term], places, order=1) for term in range(fod.shape[3])], axis=1)
    amplitudes = sh_to_sf(terms, default_sphere, sh_order_max=8, basis_type="tournier07", legacy=False)
    largest = default_sphere.vertices[amplitudes.argmax(axis=1)]
    chosen = []
    for number, (line, seed) in enumerate(zip(lines, seeds, strict=True)):
        place = min(int(np.linalg.norm(line - seed, axis=1).argmin()), len(line) - 2)
        tangent = line[place + 1] - line[place]
        if abs(tangent @ largest[number]) > np.cos(np.radians(15)) * np.linalg.norm(tangent):
            chosen.append(number)
    return [lines[number] for number in chosen], seeds[chosen]


# Step in voxels, and maximum angle. DIPY runs on unit voxels, as its PTT scales others wrongly.
DIPY_SETTINGS = {"prob": (0.5, 30), "ptt": (0.25, 20), "csa-boot": (0.5, 45), "opdt-boot": (0.5, 45)}


def dipy_lines(bench: Bench, algorithm: str, seeding: Seeding, rng_seed: int) -> list[Array]:
    step, angle = DIPY_SETTINGS[algorithm]
    anisotropy, affine = load(bench.brain / "fa.nii.gz")
    stopping = ThresholdStoppingCriterion(anisotropy, FA_THRESHOLD)
    seeds = seeding.voxels(bench, rng_seed)
    if algorithm.endswith("boot"):
        table = gradient_table(np.loadtxt(bench.brain / "dwi.bval"), bvecs=np.loadtxt(bench.brain / "dwi.bvec").T)
        model = (CsaOdfModel if algorithm == "csa-boot" else OpdtModel)(table, 6)
        getter = BootDirectionGetter.from_data(
            load(bench.brain / "dwi.nii.gz")[0], model, angle, sphere=default_sphere, sh_order=6
        )
        lines = LocalTracking(getter, stopping, seeds, np.eye(4), step, max_cross=1, random_seed=rng_seed)
    else:
        amplitudes = sh_to_sf(load(bench.brain / "fod_dipy.nii.gz")[0], default_sphere, sh_order_max=8).clip(min=0)
        extra = {"probe_length": 0.5, "probe_quality": 4} if algorithm == "ptt" else {}
        lines = (ptt_tracking if algorithm == "ptt" else probabilistic_tracking)(
            seeds,
            stopping,
            np.eye(4),
            sf=amplitudes,
            sphere=default_sphere,
            step_size=step,
            max_angle=angle,
            random_seed=rng_seed,
            nbr_threads=1,
            **extra,
        )
    world = (apply_affine(affine, line) for line in lines)
    return [line for line in world if LIMITS[0] <= np.linalg.norm(np.diff(line, axis=0), axis=1).sum() <= LIMITS[1]]


def reference_runs(bench: Bench, algorithm: str, seeding: Seeding) -> tuple[list[list[Array]], Path, list[object]]:
    """Return two independent runs of the reference, and the input and options for voxloom track."""
    options: list[object] = ["--algorithm", algorithm, "--min-length", LIMITS[0], "--max-length", LIMITS[1]]
    seeds = [*seeding.options(bench, "--", "-"), "--seeds", seeding.count]
    if algorithm in DIPY_SETTINGS:
        runs = [
            kept(
                bench.work / f"{algorithm}-{seeding.name}-{number}.tck",
                partial(dipy_lines, bench, algorithm, seeding, number),
            )
            for number in (1, 2)
        ]
        step, angle = DIPY_SETTINGS[algorithm]
        options += ["--step", step * VOXEL, "--max-angle", angle, "--mask", bench.whole_image_mask()]
        options += ["--stop-image", bench.brain / "fa.nii.gz", "--stop-threshold", FA_THRESHOLD]
        options += {
            "prob": ["--cutoff", 0, "--relative-cutoff", 0.1],
            "ptt": ["--substeps", 1, "--sampling-quality", 10],
        }.get(algorithm, [])
    else:
        options += ["--step", 1, "--max-angle", 45, "--mask", bench.brain / "mask.nii.gz"]
        if peer := {"tensor": "Tensor_Det", "ifod2": "iFOD2"}.get(algorithm):
            runs = [tckgen(bench, peer, seeding, number)[0] for number in (1, 2)]
        else:
            # A third run gives seeds that are spread as those of the first two are.
            chosen = [on_largest_peak(bench, *tckgen(bench, "SD_STREAM", seeding, number)) for number in (1, 2, 3)]
            runs = [lines for lines, _ in chosen[:2]]
            np.savetxt(bench.work / "seeds.txt", chosen[2][1])
            seeds = ["--seed-points", bench.work / "seeds.txt"]
    from_scan = algorithm == "tensor" or algorithm.endswith("boot")
    return runs, bench.brain / ("dwi.nii.gz" if from_scan else "fod_mrtrix.nii.gz"), options + seeds
