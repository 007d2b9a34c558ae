"""Runs the manual's Python as one script, with test data under the names that it uses."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas
from numpy.testing import assert_array_equal

import voxloom

PAGE = Path(__file__).resolve().parents[2] / "docs/python.md"


def test_the_examples_run_and_a_local_cluster_gives_what_one_process_does(data, balls):
    links = {"stack.tif": "segment/labelled/stardist_raw.tif", "axon.tif": "tubes/OP_1.tif", "scan.h5": "tomo/tooth.h5"}
    for folder in (".", "sub-01", "sub-02"):
        os.makedirs(folder, exist_ok=True)
        links |= {f"{folder}/dwi.{ending}": f"diffusion/brain60/dwi.{ending}" for ending in ("nii.gz", "bval", "bvec")}
    for name, file in links.items():
        Path(name).symlink_to(data / file)
    voxloom.Image(np.tile(balls, (7, 5, 4)), spacing=1).save("large.ome.zarr")
    layers = [
        {"id": 1, "operation": "fit", "name": "dwi", "file": "dwi.nii.gz"},
        {"id": 2, "operation": "track", "name": "Live tracts", "parent": 1},
    ]
    Path("study.voxloom").write_text(json.dumps({"format": "voxloom project", "version": 3, "layers": layers}))
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))
    code += "cohort.to_pickle('cohort.pickle')\nassert report['by_blocks'] and all(own['count'] for own in shards)\n"
    Path("manual.py").write_text("if __name__ == '__main__':\n" + textwrap.indent(code, "    "))

    done = subprocess.run([sys.executable, "manual.py"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    fit = voxloom.fit("dwi.nii.gz")
    alone = voxloom.dissect(voxloom.track(fit, algorithm="tensor", seeds=2000), min_length=40, map={"fa": fit.fa}).table
    cohort = pandas.read_pickle("cohort.pickle")
    assert cohort["subject"].tolist() == ["sub-01", "sub-02"]
    assert cohort["count"].tolist() == 2 * alone["count"].tolist()
    labels = voxloom.read("regions.ome.zarr")
    assert labels.max() == 6 * 7 * 5 * 4
    assert_array_equal(labels, voxloom.segment("large.ome.zarr", preset="nuclei").labels)
