"""Generated scans with the traits of real ones. The right values are those of their spheres."""

from pathlib import Path

import numpy as np
import pytest

import voxloom


def projections_of(degrees, spheres, rows=48, columns=64, tilt=0):
    """The lengths of parallel rays within spheres at x, y, z from the middle, with a radius."""
    angles = np.radians(degrees)[:, None, None]
    pixels = np.arange(rows)[:, None] - (rows - 1) / 2 + 1j * (np.arange(columns) - (columns - 1) / 2)
    turned = pixels * np.exp(-1j * np.radians(tilt))
    along, across = turned.real, turned.imag
    return sum(
        2 * np.sqrt(np.maximum(r**2 - (across - x * np.cos(angles) + y * np.sin(angles)) ** 2 - (along - z) ** 2, 0))
        for x, y, z, r in spheres
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_centre_is_not_found_in_unrelated_projections(seed, device):
    noise = np.random.default_rng(seed).normal(size=(60, 24, 26))
    with pytest.raises(voxloom.InputError, match="does not show its centre"):
        voxloom.reconstruct(1 + noise / 20, angles="0:177", values="attenuation", layout="projections", device=device)


@pytest.mark.parametrize("keywords", [{}, {"align": True}, {"center": 23.5}])
def test_an_axis_along_the_rows_is_asked_about(keywords, device):
    tilts = np.arange(-60.0, 61, 3)
    turned = projections_of(tilts, [(4, 14, -10, 6), (-6, -12, 9, 5)]).transpose(0, 2, 1)
    known = {"angles": tilts, "values": "attenuation", "layout": "projections", "device": device}
    with pytest.raises(voxloom.InputError, match="Set `axis` to horizontal"):
        voxloom.reconstruct(turned, **known, **keywords)
    assert voxloom.reconstruct(turned, axis="horizontal", **known).parameters["center"] == pytest.approx(31.5, abs=0.2)


def test_a_needle_along_the_rows_is_asked_about(device):
    tilts = np.arange(-76.0, 77, 4)
    upright = projections_of(tilts, [(0, 0, z, 6 - z / 5) for z in range(-30, 20, 4)], rows=64)
    known = {"angles": tilts, "values": "attenuation", "layout": "projections", "device": device}
    assert voxloom.reconstruct(upright, **known).parameters["center"] == pytest.approx(31.5, abs=0.2)
    with pytest.raises(voxloom.InputError, match="seems to turn about an axis that runs along the rows"):
        voxloom.reconstruct(upright.transpose(0, 2, 1), center=31.5, **known)


@pytest.mark.parametrize("flaw", ["shading", "bar", "rod"])
def test_an_upright_axis_is_not_doubted_for_a_fixed_pattern(flaw, device):
    tilts = np.arange(-60.0, 61, 3)
    series = projections_of(tilts, [(0, 0, 0, 20)], 96, 96)
    series = series[:, [48]].repeat(96, 1) if flaw == "rod" else series
    series += {"shading": 0.03 * np.arange(96), "bar": 10 * (np.arange(96) < 7), "rod": 0}[flaw]
    series += np.random.default_rng(1).normal(0, 0.3, series.shape)
    known = {"angles": tilts, "values": "attenuation", "layout": "projections", "center": 47.5, "slices": 48}
    assert voxloom.reconstruct(series, **known, device=device).parameters["tilt"] == 0


@pytest.mark.parametrize(("degrees", "fibre"), [(0, None), (3, None), (-11.5, None), (0, 0.1), (0, 0.2)])
def test_the_tilt_of_a_series_is_found_as_it_is_aligned(degrees, fibre, device):
    random, tilts = np.random.default_rng(3), np.arange(-60.0, 61, 3)
    beads = [(*place, 3) for place in random.uniform(-1, 1, (25, 3)) * (30, 12, 44)]
    beads += [(x, 0, fibre * x, 2) for x in range(-140, 141, 2)] if fibre else []
    series = projections_of(tilts, beads, 128, 128, degrees) + random.normal(0, 0.3, (len(tilts), 128, 128))
    voxloom.Image(series.astype("f"), spacing=1).save("series.mrc")
    found = voxloom.reconstruct("series.mrc", angles=tilts, values="attenuation", align=True, slices=64, device=device)
    assert found.parameters["tilt"] == pytest.approx(degrees, abs=0.5)


@pytest.mark.parametrize(("offset", "keywords"), [(-31900, {}), (900, {"values": "dark-field"})])
def test_a_dark_field_loses_its_detectors_offset(offset, keywords, device):
    angles = np.arange(0.0, 180, 2)
    stored = (offset + 100 * projections_of(angles, [(0, 0, 0, 14)])).round().astype(np.int16)
    volume = voxloom.reconstruct(stored, angles=angles, layout="projections", device=device, **keywords).image
    assert volume[24, 28:36, 28:36].mean() == pytest.approx(100, abs=2)
    assert volume[24, 30:34, 6:10].mean() == pytest.approx(0, abs=2)


def test_each_of_a_skyscans_connected_scans_is_read_by_its_log(device):
    for part, density in (("00", 0.01), ("01", 0.03)):
        lengths = projections_of(np.arange(0, 360, 10), [(0, 0, 0, 10)], 24, 40)
        for number, image in enumerate(50000 * np.exp(-density * lengths)):
            voxloom.Image(image.astype(np.uint16)).save(f"fish~{part}{number:08}.tif")
        keys = {
            "Scanner": "SkyScan1272",
            "Filename Prefix": f"fish~{part}",
            "Number Of Files": 36,
            "Rotation Step (deg)": 10,
            "Object to Source (mm)": 100,
            "Camera to Source (mm)": 200,
            "Image Pixel Size (um)": 10,
            "Reference Intensity": 50000,
        }
        Path(f"fish~{part}.log").write_text("".join(f"{key}={value}\r\n" for key, value in keys.items()))
    with pytest.warns(voxloom.VoxloomWarning, match="connected scans"):
        first, second = (voxloom.reconstruct(f"fish~0{part}.log", center=19.5, device=device).image for part in (0, 1))
    assert second[12, 18:22, 18:22].mean() / first[12, 18:22, 18:22].mean() == pytest.approx(3, rel=0.01)
