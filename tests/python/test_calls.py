"""Threads, interrupts, messages, help and stubs."""

import gc
import inspect
import os
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxloom

ENDLESS = {"angles": "0:175", "center": 32, "values": "attenuation", "method": "sirt", "iterations": 100_000}
PROJECTIONS = np.broadcast_to(np.hanning(64), (36, 32, 64))


def test_eight_threads_give_what_one_does(balls, scan, device):
    for ending in ("tif", "nrrd", "h5", "ome.zarr"):
        voxloom.Image(balls, spacing=1).save(f"in.{ending}")
    fitted = voxloom.fit(scan, model="csd", device=device)
    shared = voxloom.segment(balls, preset="grains", device=device)
    jobs = [
        lambda: voxloom.segment("in.h5", preset="nuclei", device=device).labels,
        lambda: voxloom.filter("in.nrrd", method="median", size=1, device=device).image,
        lambda: voxloom.trace("in.tif", device=device).network.positions,
        lambda: voxloom.register("in.ome.zarr", to=balls[1:], device=device).matrix,
        lambda: voxloom.track(fitted, seeds=200, algorithm="prob", device=device).streamlines.points,
        lambda: voxloom.fit(scan, device=device).fa,
        lambda: voxloom.reconstruct(PROJECTIONS, **ENDLESS | {"iterations": 2}, device=device).image,
        lambda: voxloom.measure(shared, image=shared.masked_map, device=device).table["mean_intensity"],
    ]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda job: np.asarray(job()), [job for job in jobs for _ in range(2)] + jobs))
    alone = [np.asarray(job()) for job in jobs]
    for got, expected in zip(together, [own for own in alone for _ in range(2)] + alone, strict=True):
        assert_array_equal(got, expected)


def test_another_thread_runs_meanwhile_and_interrupts_the_call(balls, device):
    has_begun = threading.Event()

    def interrupt():
        has_begun.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        voxloom.reconstruct(
            PROJECTIONS, **ENDLESS, output="out.tif", progress=lambda *_: has_begun.set(), device=device
        )
    signal.signal(signal.SIGINT, earlier)
    assert os.listdir() == []
    assert voxloom.segment(balls, preset="grains", device=device).labels.max() == 6


def test_progress_tells_of_the_stage_and_may_stop_the_call(device):
    fractions = []

    def watch(stage, fraction):
        fractions.extend([fraction] if stage == "Iterating" else [])
        if len(set(fractions)) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        voxloom.reconstruct(PROJECTIONS, **ENDLESS, progress=watch, device=device)
    assert 0 <= fractions[0] < fractions[-1] < 1


def test_a_warning_points_at_the_caller(scan, device):
    with pytest.warns(voxloom.VoxloomWarning, match="seeds ran out.*Raise `seeds`") as caught:
        result = voxloom.track(scan, algorithm="tensor", seeds=50, select=1000, device=device)
    assert caught[-1].filename == __file__
    assert any("seeds ran out" in message for message in result.messages)


def test_what_is_inferred_is_printed_with_the_progress(balls, capsys, device):
    voxloom.crop(np.stack([balls, balls]), progress=False, device=device)
    assert capsys.readouterr().err == ""
    voxloom.crop(np.stack([balls, balls]), device=device)
    assert "has 2 channels, and the first is taken. Set `channel`" in capsys.readouterr().err


def test_a_result_is_freed_though_its_progress_refers_to_it(balls, device):
    class Job:
        def __init__(self):
            self.result = voxloom.filter(balls, progress=lambda *_: self, device=device)

    job = weakref.ref(Job())
    gc.collect()
    assert job() is None


def test_python_exits_while_a_daemon_thread_is_in_a_call(device):
    code = f"""if True:
        import threading, numpy, voxloom
        begun = threading.Event()
        keywords = {ENDLESS} | dict(progress=lambda *_: begun.set(), device="{device}")
        scan = numpy.ones((36, 32, 64))
        threading.Thread(target=voxloom.reconstruct, args=[scan], kwargs=keywords, daemon=True).start()
        begun.wait(30)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_forked_process_does_not_wait_for_the_threads_of_earlier_calls():
    code = """if True:
        import os, signal, numpy, voxloom
        def largest():
            return int(voxloom.crop(numpy.full((4, 4), 7), device="cpu").image.max())
        largest()
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(largest())
        print(os.waitstatus_to_exitcode(os.wait()[1]))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "7\n"


def test_help_and_signature_come_from_the_table():
    assert "scale-space" in voxloom.segment.__doc__
    assert {"class_", "save_model"} <= inspect.signature(voxloom.classify).parameters.keys()


def test_the_stubs_pass_a_right_call_and_fault_wrong_ones():
    pytest.importorskip("mypy")
    lines = [
        "import voxloom",
        "size: int = voxloom.segment('a.tif', threshold=0.9, merge='scale-space', spacing=(1, 1, 2)).labels.ndim",
        "voxloom.segment('a.tif', treshold=0.9)",
        "voxloom.segment('a.tif', merge='all')",
        "voxloom.segment('a.tif').sholl",
    ]
    Path("use.py").write_text("\n".join(lines))
    done = subprocess.run([sys.executable, "-m", "mypy", "use.py"], capture_output=True, text=True)
    assert [line.split(":")[:2] for line in done.stdout.splitlines() if ": error" in line] == [
        ["use.py", str(line)] for line in (3, 4, 5)
    ]


def test_importing_needs_no_display_or_driver_and_loads_no_qt():
    code = "import voxloom; print(open('/proc/self/maps').read())"
    plain = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    loaded = subprocess.run([sys.executable, "-c", code], env=plain, capture_output=True, text=True, check=True).stdout
    assert "_core" in loaded
    assert "libQt" not in loaded
    assert "libcuda.so" not in loaded
