"""Run clang-tidy on every C++ file of a build, but for those that have passed before with the same inputs.

The kernels' own .cu files are left to nvcc's warnings, as clang cannot parse this CUDA release's CUB. The maths that
they run is in headers, which are checked through the CPU back end.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PRECOMPILED = re.compile(r" -Winvalid-pch -include (\S+)")


def inputs_by_object(build: Path) -> dict[str, list[Path]]:
    """The project's own files that each object was compiled from, as the build recorded them."""
    listing = subprocess.run(["ninja", "-C", build, "-t", "deps"], capture_output=True, text=True, check=True).stdout
    inputs: dict[str, list[Path]] = {}
    for block in listing.strip().split("\n\n"):
        head, *lines = block.splitlines()
        files = (build / line.strip() for line in lines if ".toolchain" not in line)
        inputs[head.split(":")[0]] = sorted(file for file in files if file.is_relative_to(ROOT))
    return inputs


def inputs_of(build: Path, entry: dict[str, str], recorded: dict[str, list[Path]]) -> list[Path]:
    """What a file was compiled from, with what it took from a precompiled header."""
    outputs = [entry["output"], *(f"{header}.gch" for header in PRECOMPILED.findall(entry["command"]))]
    return [file for output in outputs for file in recorded[os.path.relpath(build / output, build)]]


def check(build: Path, entry: dict[str, str], inputs: list[Path]) -> bool:
    digest = hashlib.sha256(entry["command"].encode())
    for file in [*inputs, ROOT / "environment.yml", ROOT / ".clang-tidy", ROOT / "tests" / ".clang-tidy"]:
        digest.update(file.read_bytes())
    stamp = build / "tidy" / digest.hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run(
        ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "-p", stamp.parent, entry["file"]],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    (build / "tidy").mkdir(exist_ok=True)
    inputs = inputs_by_object(build)
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if entry["file"].endswith(".cpp") and not Path(entry["file"]).is_relative_to(build)
    ]
    # Clang cannot read GCC's precompiled headers, and without them it finds an include that is missing.
    plain = [entry | {"command": PRECOMPILED.sub("", entry["command"])} for entry in entries]
    (build / "tidy" / "compile_commands.json").write_text(json.dumps(plain))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda entry: check(build, entry, inputs_of(build, entry, inputs)), entries))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files pass")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
