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
INCLUDED = re.compile(r'^#include "(.+)"', re.MULTILINE)


def inputs_of(file: Path, found: set[Path]) -> set[Path]:
    """A file with the project's headers that it includes, directly or not."""
    if file.is_file() and file not in found:
        found.add(file)
        for name in INCLUDED.findall(file.read_text()):
            inputs_of(ROOT / name, found)
    return found


def separated(entry: dict[str, str]) -> list[dict[str, str]]:
    """An entry for each of the files that are compiled as one, so that an include that one lacks is found."""
    if "/Unity/" not in entry["file"]:
        return [entry]
    files = INCLUDED.findall(Path(entry["file"]).read_text())
    return [entry | {"file": file, "command": entry["command"].replace(entry["file"], file)} for file in files]


def check(build: Path, entry: dict[str, str]) -> bool:
    digest = hashlib.sha256(entry["command"].encode())
    inputs = sorted(inputs_of(Path(entry["file"]), set()))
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
    entries = [
        entry
        for compiled in json.loads((build / "compile_commands.json").read_text())
        for entry in separated(compiled)
        if entry["file"].endswith(".cpp")
        and not any(map(Path(entry["file"]).is_relative_to, [build, ROOT / ".toolchain"]))
    ]
    (build / "tidy" / "compile_commands.json").write_text(json.dumps(entries))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda entry: check(build, entry), entries))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files pass")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
