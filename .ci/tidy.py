"""Run clang-tidy on every C++ file of a build, but for those that have passed before with the same inputs.

Each file is read alone, so that an include that it lacks is found. With --by-folder they are read as the build compiles
them, which runs the same checks and parses the shared headers far less often.

The kernels' own .cu files are left to nvcc's warnings, as clang cannot parse this CUDA release's CUB. The maths that
they run is in headers, which are checked through the CPU back end.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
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


def sources_of(entry: dict[str, str]) -> list[str]:
    """The files that an entry compiles as one."""
    return INCLUDED.findall(Path(entry["file"]).read_text()) if "/Unity/" in entry["file"] else [entry["file"]]


def separated(entry: dict[str, str]) -> list[dict[str, str]]:
    return [
        entry | {"file": file, "command": entry["command"].replace(entry["file"], file)} for file in sources_of(entry)
    ]


def is_checked(build: Path, file: str) -> bool:
    return file.endswith(".cpp") and not any(map(Path(file).is_relative_to, [build, ROOT / ".toolchain"]))


def check(build: Path, entry: dict[str, str]) -> bool:
    digest = hashlib.sha256(entry["command"].encode())
    inputs = sorted(inputs_of(Path(entry["file"]), set()))
    for file in [*inputs, ROOT / "environment.yml", ROOT / ".clang-tidy"]:
        digest.update(file.read_bytes())
    stamp = build / "tidy" / digest.hexdigest()
    if stamp.exists():
        return True
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", "--extra-arg=-Wno-unknown-warning-option"]
    # Tests seed their random numbers on purpose.
    if Path(sources_of(entry)[0]).is_relative_to(ROOT / "tests"):
        options.append("--checks=-bugprone-random-generator-seed")
    done = subprocess.run(
        ["clang-tidy", *options, "-p", stamp.parent, entry["file"]], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--by-folder", action="store_true")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    (build / "tidy").mkdir(exist_ok=True)
    entries = [
        entry
        for compiled in json.loads((build / "compile_commands.json").read_text())
        for entry in ([compiled] if arguments.by_folder else separated(compiled))
        if any(is_checked(build, file) for file in sources_of(entry))
    ]
    (build / "tidy" / "compile_commands.json").write_text(json.dumps(entries))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda entry: check(build, entry), entries))
    counts = [len(sources_of(entry)) for entry in entries]
    print(f"clang-tidy: {sum(compress(counts, passed))} of {sum(counts)} files pass")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
