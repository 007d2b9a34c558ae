"""Opens the window, as a program of its own, so that it meets no other Qt in this process."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from ._arguments import image_of, is_lines, is_path
from ._data import File, Image, Network, Streamlines
from ._messages import InputError
from ._project import Project
from ._results import Result

# The window removes it when it saves a project that names a file beside it.
_MARK = ".voxloom-unsaved"


def _program() -> str:
    found = shutil.which("voxloom", path=os.pathsep.join([str(Path(sys.prefix, "bin")), *os.get_exec_path()]))
    if found is None:
        raise FileNotFoundError("The window's program, voxloom, is neither in this environment nor on the PATH.")
    return found


def _files_for(thing: Any, stem: Path, shown: list[Any]) -> list[str]:
    if any(thing is other for other in shown):
        return []
    shown.append(thing)
    if is_path(thing):
        return [os.path.abspath(os.fsdecode(thing)) if os.path.exists(thing) else os.fsdecode(thing)]
    if isinstance(thing, Project):
        if thing._settings:
            raise InputError("The project has changes that are in no file. Save it first.")
        return [str(thing.file)]
    if isinstance(thing, Result):
        source = thing._arguments.source if thing._arguments else None
        # A scan would open with live tracts of its own.
        is_over_image = thing._kind in ("labels", "network") and (isinstance(source, Image) or is_path(source))
        files = _files_for(source, stem.with_name(f"{stem.name} input"), shown) if is_over_image else []
        return files + _files_for(source if thing._kind == "model" else thing[thing._kind], stem, shown)
    if isinstance(thing, Network):
        return [_saved(thing, f"{stem}.swc")]
    if is_lines(thing):
        return [_saved(thing if isinstance(thing, Streamlines) else Streamlines.of(thing), f"{stem}.trx")]
    image = image_of(thing)
    is_nifti = image.gradients is not None or (image.grid.unit == "mm" and image.grid.known == "everything")
    return [_saved(image, f"{stem}{'.nii' if is_nifti else '.zarr'}")]


def _saved(thing: Image | Streamlines | Network, file: str) -> str:
    thing.save(file)
    return file


def _wait_and_clean_up(window: "subprocess.Popen[str]", folder: Path) -> str:
    errors = window.communicate()[1]
    # After a crash, the autosave may name the files.
    if (folder / _MARK).exists() and window.returncode >= 0:
        shutil.rmtree(folder)
    return errors


def show(*things: Any, wait: bool = True, screenshot: File | None = None, force: bool = False, **named: Any) -> None:
    """Open the window on arrays, images, streamlines, results, files or a saved project.

    A keyword names its layer. Labels and networks that are results are shown over their input. The data goes
    through files in the user's data folder, which stay only if a saved project names them.

    wait: return only once the window has closed.
    screenshot: draw the four views into this PNG file, with no window or display. `force` overwrites one.
    """
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "voxloom/shown")
    home.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="", dir=home))
    try:
        (folder / _MARK).touch()
        layers = {f"Data {number + 1}": thing for number, thing in enumerate(things)} | named
        shown: list[Any] = []
        files = [own for name, thing in layers.items() for own in _files_for(thing, folder / name, shown)]
        options = ["--screenshot", os.fspath(screenshot)] + ["--force"] * force if screenshot is not None else []
        window = subprocess.Popen(
            [_program(), *options, "--", *files], stderr=subprocess.PIPE, errors="replace", start_new_session=True
        )
    except BaseException:
        shutil.rmtree(folder)
        raise
    errors: list[str] = []
    watcher = threading.Thread(target=lambda: errors.append(_wait_and_clean_up(window, folder)))
    watcher.start()
    watcher.join(None if wait or screenshot is not None else 1)
    if errors and window.returncode != 0:
        raise (InputError if window.returncode == 2 else RuntimeError)(errors[0].strip().removeprefix("voxloom: "))
