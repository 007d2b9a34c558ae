"""Projects, and the window."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxloom


@pytest.fixture
def project(balls):
    voxloom.Image(balls, spacing=1).save("balls.ome.tif")
    layers = [
        {"id": 1, "operation": "image", "name": "Balls", "file": "balls.ome.tif"},
        {"id": 2, "operation": "segment", "name": "Cells", "parent": 1, "recipe": {"preset": "grains"}},
    ]
    Path("study.voxloom").write_text(json.dumps({"format": "voxloom project", "version": 3, "layers": layers}))
    return voxloom.Project("study.voxloom")


def test_a_change_reaches_results_and_only_a_saved_file(project, device):
    assert len(project.result("Cells", device=device).table) == 6
    project.set("Cells", min_size=10_000)
    assert len(pickle.loads(pickle.dumps(project)).result("Cells", device=device).table) == 0
    assert voxloom.Project("study.voxloom")["Cells"].parameters["min_size"] != 10_000
    with pytest.raises(voxloom.InputError, match="exists already"):
        project.save("study.voxloom")
    project.save("other.voxloom")
    assert voxloom.Project("other.voxloom")["Cells"].parameters["min_size"] == 10_000


def test_a_wrong_change_is_refused_and_forgotten(project):
    with pytest.raises(voxloom.InputError, match="no layers named 'Nuclei'"):
        project.set("Nuclei", min_size=1)
    with pytest.raises(TypeError, match="no parameter 'size'"):
        project.set("Cells", size=1)
    with pytest.raises(voxloom.InputError, match="`merge`"):
        project.set("Cells", merge="all")
    assert project.result("Cells").labels.max() == 6


def test_run_writes_what_result_gives_for_another_file(project, balls, device):
    voxloom.Image(balls[:, :16], spacing=1).save("half.ome.tif")
    project.set("Balls", file="half.ome.tif")
    assert project.run("results", device=device)["count"] == 1
    labels = project.result("Cells", device=device).labels
    assert labels.max() == 3
    assert_array_equal(voxloom.read("results/Cells.nii.gz"), labels)


def test_render_draws_what_the_command_does_each_time(project, command, device):
    command("render study.voxloom -o command.png --size 300,200")
    for name in ("first.png", "second.png"):
        project.render(name, size=(300, 200), device=device)
        assert_array_equal(voxloom.read(name), voxloom.read("command.png"))
    assert len(np.unique(voxloom.read("first.png"))) > 50


def shown_folders():
    return list(Path(os.environ["XDG_DATA_HOME"], "voxloom/shown").iterdir())


def test_show_draws_labels_in_colour_over_their_image_and_leaves_no_files(balls, device):
    def colourfulness(file):
        return np.mean(np.ptp(np.asarray(voxloom.read(file))[:3].astype(int), axis=0) > 60)

    voxloom.show(balls, screenshot="grey.png")
    voxloom.show(cells=voxloom.segment(balls, preset="grains", device=device), screenshot="cells.png")
    assert colourfulness("cells.png") > colourfulness("grey.png") + 0.02
    assert shown_folders() == []


def test_show_keeps_the_files_whose_mark_the_window_has_removed(balls, monkeypatch):
    Path("window").write_text(f'#!/bin/sh\n{shutil.which("rm")} "${{2%/*}}/.voxloom-unsaved"\n')
    Path("window").chmod(0o700)
    monkeypatch.setattr("voxloom._window._program", lambda: "./window")
    voxloom.show(stack=balls)
    assert_array_equal(voxloom.read(shown_folders()[0] / "stack.zarr"), balls)


def test_show_raises_what_the_window_could_not_open():
    with pytest.raises(voxloom.InputError, match=r"absent\.tif"):
        voxloom.show("absent.tif", screenshot="none.png")
