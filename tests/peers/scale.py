"""Write ten million lines from brain60 to a file, and report the time and the most host and GPU memory in use."""

import resource
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from common import parse_arguments, run


def gpu_megabytes() -> int:
    """Of the whole card, so nothing else should be running on it."""
    if not shutil.which("nvidia-smi"):
        return 0
    return int(run("nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"))


def main() -> None:
    bench = parse_arguments(__doc__)
    output = bench.work / "ten-million.tck"
    most = 0
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(bench.track, bench.brain / "dwi.nii.gz", output, "--algorithm", "prob", "--select", 10**7)
        while not job.done():
            most = max(most, gpu_megabytes())
            time.sleep(0.2)
    report = job.result()
    host = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{report['count']} lines, {output.stat().st_size / 1e9:.1f} GB, on {report['device_name']}")
    print(f"Seconds: {report['seconds']}\nHost memory: {host:.0f} MiB\nGPU memory: {most} MiB")
    output.unlink()


if __name__ == "__main__":
    main()
