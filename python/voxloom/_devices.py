"""The processors that this process computes on."""

import os

from . import _core


def gpus() -> list[str]:
    """The GPUs that Voxloom can use, each as CUDA_VISIBLE_DEVICES names it. A process computes on its first."""
    count: int = _core.count_gpus()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def limit(*, threads: int | None = None, gpu_memory: str | None = None) -> None:
    """Cap the CPU threads (0 for all cores) and the GPU's memory (such as "6G") of all later calls together."""
    given = {"threads": threads, "gpu-memory": gpu_memory}
    _core.limit({name: str(value) for name, value in given.items() if value is not None})
