import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import voxloom

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", choices=["cpu", "cuda"])


def pytest_sessionstart(session):
    if session.config.getoption("device") == "cuda" and not voxloom.gpus():
        pytest.exit("SKIP: there is no usable GPU.", 77)


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("device")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data home"))


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("VOXLOOM_TEST_DATA", ROOT.parent / "shared/data"))
    return folder if folder.is_dir() else pytest.skip(f"There is no test data in {folder}.")


@pytest.fixture
def command(device):
    def run(line):
        done = subprocess.run(f"voxloom {line} --device {device}", shell=True, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run


@pytest.fixture(scope="session")
def balls():
    """Six noisy balls of radius 5, in an array whose sides all differ."""
    z, y, x = np.ogrid[:20, :34, :48]
    distance = np.sqrt((z - 9) ** 2 + (y % 16 - 8) ** 2 + (x % 16 - 8) ** 2)
    noise = np.random.default_rng(1).normal(0, 8, distance.shape)
    array = (100 + noise + 900 * np.clip(5.5 - distance, 0, 1) * (y < 32)).astype(np.uint16)
    array.flags.writeable = False
    return array


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """The path of a small diffusion scan: a third of the demo's slices, at half their size."""
    whole = voxloom.read("demo:track")
    file = tmp_path_factory.mktemp("scan") / "dwi.nii"
    affine = whole.grid.affine @ [[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, 2, 12], [0, 0, 0, 1]]
    voxloom.Image(whole[:, 12:26:2, ::2, ::2], axes="tzyx", affine=affine, gradients=whole.gradients).save(file)
    return file
