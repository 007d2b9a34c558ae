"""Run each job in the viewer, with no option, while this process holds all but 6 GB of the card. It needs CuPy."""

import importlib
import subprocess
from collections.abc import Iterator

import inputs
from common import Bench, parse_arguments


def jobs(bench: Bench) -> Iterator[list[object]]:
    """Each input is written when its turn comes."""
    yield [inputs.write_noise(bench, 1024)]
    noise = inputs.write_noise(bench, 512)
    yield [noise, "filter", "method=tubeness"]
    yield [noise, "segment"]
    yield [noise, "segment", "preset=nuclei"]
    yield [noise, "classify", "painted=100,100,100,9,3,1,300,300,300,9,3,2"]
    yield [inputs.write_vessels(bench, 512), "trace", "whole-volume=true"]
    yield [inputs.write_projections(bench, 512, 512), "reconstruct", "values=attenuation"]
    yield [inputs.write_diffusion(bench, 145)]


def main() -> int:
    bench = parse_arguments(__doc__)
    cuda = importlib.import_module("cupy").cuda.runtime
    cuda.malloc(max(cuda.memGetInfo()[0] - 6 * 10**9, 0))
    print("| Job | Path | Seconds | GPU, GiB | Result |\n" + "| --- " * 5 + "|", flush=True)
    failures = [
        subprocess.run([bench.benchmarks, "job", *map(str, job)], check=False).returncode for job in jobs(bench)
    ]
    return 1 if any(failures) else 0


if __name__ == "__main__":
    raise SystemExit(main())
