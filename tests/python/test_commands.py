"""Each function gives from arrays what its command gives from files. nibabel and pandas read those files."""

import nibabel
import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import voxloom

TRACKING = {"algorithm": "det", "deconvolution": "csd", "seeds": 400, "min_length": 10}
TRACKING_OPTIONS = "--algorithm det --deconvolution csd --seeds 400 --min-length 10"


def fortran(array):
    return np.asfortranarray(array)


def backwards(array):
    return np.flip(np.flip(array).copy())


def gapped(array):
    wide = np.zeros([2 * size + 1 for size in array.shape], array.dtype)
    view = wide[(slice(1, None, 2),) * array.ndim]
    view[...] = array
    return view


def swapped(array):
    return array.astype(array.dtype.newbyteorder())


@pytest.fixture(params=[np.ascontiguousarray, fortran, backwards, gapped, swapped])
def laid_out(request):
    return request.param


def save(file, array, affine=None):
    nibabel.Nifti1Image(array.T, np.diag([2, 2, 3, 1]) if affine is None else affine).to_filename(file)


def placed(array):
    return voxloom.Image(array, affine=np.diag([2, 2, 3, 1]))


def assert_holds(file, image):
    written = nibabel.load(file)
    array = np.asanyarray(written.dataobj)
    array = array if image.axes.startswith("x") else array.T
    assert_array_equal(np.asarray(image), array.reshape([size for size in array.shape if size > 1]), strict=True)
    assert_allclose(image.grid.affine, written.affine, atol=1e-4)


def assert_table(file, table):
    written = pandas.read_csv(file, float_precision="round_trip").select_dtypes("number").dropna(axis=1, how="all")
    assert len(written) > 0
    assert_frame_equal(table[written.columns], written)


def assert_lines(file, lines):
    written = nibabel.streamlines.load(file).streamlines
    assert len(written) > 20
    assert [len(line) for line in lines] == [len(line) for line in written]
    assert_array_equal(lines.points, written.get_data())


def test_every_operation_is_compared():
    assert {f"test_{name.removesuffix('Result').lower()}" for name in dir(voxloom) if name[1:].endswith("Result")} <= {
        *globals()
    }


def test_crop(balls, laid_out, command, device):
    save("in.nii", balls)
    command("crop in.nii -o out.nii --box 3:40,:20,5:")
    assert_holds("out.nii", voxloom.crop(placed(laid_out(balls)), box=np.s_[5:, :20, 3:40], device=device).image)
    assert_array_equal(voxloom.read("out.nii"), balls[5:, :20, 3:40])


@pytest.mark.parametrize("method", ["gaussian", "median", "threshold", "resample"])
def test_filter(balls, laid_out, method, command, device):
    save("in.nii", balls)
    command(f"filter in.nii -o out.nii --method {method} --size 4")
    assert_holds("out.nii", voxloom.filter(placed(laid_out(balls)), method=method, size=4, device=device).image)


def test_segment(balls, laid_out, command, device):
    save("in.nii", balls)
    mask = np.broadcast_to(np.arange(48) < 32, balls.shape)
    save("mask.nii", mask.astype(np.uint8))
    command("segment in.nii -o out.nii --preset nuclei --mask mask.nii --table t.csv --masked-map masked.nii")
    result = voxloom.segment(placed(laid_out(balls)), preset="nuclei", mask=laid_out(mask), device=device)
    assert len(result.table) == 4
    assert_holds("out.nii", result.labels)
    assert_holds("masked.nii", result.masked_map)
    assert_table("t.csv", result.table)


def test_classify(balls, laid_out, command, device):
    strokes = np.zeros(balls.shape, np.uint8)
    strokes[9, 8, 5:12], strokes[9, 16, :] = 2, 1
    save("in.nii", balls)
    save("strokes.nii", strokes)
    command("classify in.nii -o out.nii --strokes strokes.nii --diameter 20")
    result = voxloom.classify(placed(laid_out(balls)), strokes=laid_out(strokes), diameter=20, device=device)
    assert result.image.axes == "czyx"
    assert_holds("out.nii", result.image)


def test_measure(balls, laid_out, command, device):
    # Floats do not hold these numbers.
    labels = np.where(balls > 500, 2**24 + 1 + np.arange(48, dtype=np.int32) // 16, 0).astype(np.int32)
    save("labels.nii", labels)
    save("in.nii", balls)
    command("measure labels.nii -o out.nii --table t.csv --image in.nii")
    result = voxloom.measure(placed(laid_out(labels)), image=laid_out(balls), device=device)
    assert result.table["label"].tolist() == [2**24 + 1, 2**24 + 2, 2**24 + 3]
    assert_holds("out.nii", result.labels)
    assert_table("t.csv", result.table)


def test_trace(laid_out, command, device):
    z, y, x = np.ogrid[:13, :26, :40]
    tubes = (200 * np.exp(-((np.abs(y - 13) - np.maximum(x - 15, 0) / 3) ** 2 + (z - 6) ** 2) / 6)).astype(np.float32)
    save("in.nii", tubes, np.eye(4))
    command("trace in.nii -o out.swc --seed 5,13,6 --table t.csv --sholl s.csv --tube-mask m.nii")
    result = voxloom.trace(voxloom.Image(laid_out(tubes), affine=np.eye(4)), seed=(5, 13, 6), device=device)
    written = np.loadtxt("out.swc")
    assert len(result.network.links) == len(written) - 1
    assert_allclose(np.sort(result.network.positions, axis=0), np.sort(written[:, 2:5], axis=0), atol=1e-3)
    assert_table("t.csv", result.table)
    assert_table("s.csv", result.sholl)
    assert_holds("m.nii", result.tube_mask)
    assert_allclose(voxloom.measure(result).table["length"].sum(), result.table["length"].sum(), rtol=1e-3)


def test_a_network_is_saved_with_its_loops_cut_where_the_command_cuts_them(command, device):
    z, y, x = np.ogrid[:11, :100, :100]
    across = np.minimum(np.abs(x % 30 - 20), np.abs(y % 30 - 20))
    mesh = 200 * np.exp(-(across**2 + (z - 5) ** 2) / 6) + np.random.default_rng(1).normal(0, 8, (11, 100, 100))
    save("in.nii", mesh.astype(np.float32), np.eye(4))
    command("trace in.nii -o theirs.swc")
    with pytest.warns(voxloom.VoxloomWarning, match="4 loops are cut"):
        voxloom.trace("in.nii", device=device).network.save("ours.swc")

    def links_in(file):
        network = voxloom.read(file)
        return np.unique(network.positions[network.links].mean(axis=1), axis=0)

    assert_allclose(links_in("ours.swc"), links_in("theirs.swc"))


def test_reconstruct(laid_out, command, device):
    angles = np.arange(0, 180, 2.0)
    across = np.arange(48) - 24 - 8 * np.cos(np.radians(angles))[:, None, None]
    attenuation = 0.05 * np.sqrt(np.maximum(60 - across**2 - (np.arange(6)[:, None] - 3) ** 2, 0))
    counts, flats = (4000 * np.exp(-attenuation)).astype(np.uint16), np.full((2, 6, 48), 4000, np.uint16)
    voxloom.Image(counts).save("scan.tif")
    voxloom.Image(flats).save("flats.tif")
    np.savetxt("angles.txt", angles)
    command("reconstruct scan.tif -o out.nii --flats flats.tif --angles angles.txt")
    result = voxloom.reconstruct(laid_out(counts), flats=laid_out(flats), angles=laid_out(angles), device=device)
    assert result.parameters["center"] == pytest.approx(24, abs=0.2)
    assert_allclose(result.image, np.asanyarray(nibabel.load("out.nii").dataobj).T, atol=1e-6)
    result.save("bytes.tif", type="uint8", range="0:0.03")
    assert voxloom.read("bytes.tif").dtype == np.uint8


def test_register(balls, laid_out, command, device):
    moved = np.diag([2.0, 2, 3, 1])
    moved[:3, 3] = 3, -2, 1
    save("fixed.nii", balls)
    save("moving.nii", balls, moved)
    command("register moving.nii --to fixed.nii -o m.txt")
    result = voxloom.register(voxloom.Image(laid_out(balls), affine=moved), to=placed(laid_out(balls)), device=device)
    assert_array_equal(result.matrix, np.loadtxt("m.txt"))
    assert_allclose(result.matrix[:3, 3], (-3, 2, -1), atol=0.5)


def test_transform(balls, laid_out, scan, command, device):
    matrix = np.array([[0.0, -1, 0, 5], [1, 0, 0, 2], [0, 0, 1, -3], [0, 0, 0, 1]])
    save("in.nii", balls)
    np.savetxt("m.txt", matrix)
    command("transform in.nii -o out.nii --matrix m.txt --matrix-kind voxloom")
    moving = {"matrix": laid_out(matrix), "device": device}
    assert_holds("out.nii", voxloom.transform(placed(laid_out(balls)), **moving).image)
    line = np.array([[1, 2, 3], [4, 5, 7]], np.float32)
    lines = voxloom.transform([laid_out(line), line[:1]], **moving).streamlines
    assert_allclose(lines[0], nibabel.affines.apply_affine(matrix, line))


def test_fit(scan, laid_out, command, device):
    command(f"fit {scan} --model csd -o maps")
    file = nibabel.load(scan)
    image = voxloom.Image(laid_out(np.asanyarray(file.dataobj)), axes="xyzt", affine=file.affine)
    bval, bvec = (laid_out(np.loadtxt(scan.with_suffix(ending))) for ending in (".bval", ".bvec"))
    result = voxloom.fit(image, model="csd", bval=bval, bvec=bvec, device=device)
    for name in ("fod", "peaks", "mask"):
        assert_holds(f"maps/{name}.nii.gz", result[name])
    assert_array_equal(result.response, np.loadtxt("maps/response.txt", ndmin=2))
    again = voxloom.fit(scan, model="csd", response_wm=result.response[0], device=device)
    assert_allclose(again.fod, np.asarray(result.fod).T, atol=1e-3)


def test_track(scan, laid_out, command, device):
    command(f"track {scan} -o out.tck {TRACKING_OPTIONS} --exclude 0,0,0,6")
    bval, bvec = scan.with_suffix(".bval"), scan.with_suffix(".bvec")
    file = nibabel.load(scan)
    image = nibabel.Nifti1Image(laid_out(np.asanyarray(file.dataobj)), file.affine)
    result = voxloom.track(image, bval=bval, bvec=bvec, exclude=(0, 0, 0, 6), **TRACKING, device=device)
    assert_lines("out.tck", result.streamlines)


@pytest.fixture(scope="module")
def fitted(scan, device):
    return voxloom.fit(scan, model="csd", device=device)


@pytest.fixture
def lines(fitted, device):
    """With their file, and those of their FOD and of an atlas of four regions."""
    tracked = voxloom.track(fitted, algorithm="det", seeds=400, min_length=10, device=device)
    tracked.save("lines.tck")
    fitted.fod.save("fod.nii")
    _, y, x = np.indices(fitted.grid.shape)
    voxloom.Image((1 + x // 13 + 2 * (y // 13)).astype(np.uint8), grid=fitted.grid).save("atlas.nii")
    return tracked.streamlines


def relaid(file, laid_out):
    image = voxloom.read(file)
    return voxloom.Image(laid_out(image.array), axes=image.axes, grid=image.grid)


def test_tracking_a_fit_gives_the_lines_of_its_scan(scan, lines, command):
    command(f"track {scan} -o out.tck {TRACKING_OPTIONS}")
    assert_lines("out.tck", lines)


def test_dissect(lines, laid_out, command, device):
    command("dissect lines.tck -o out.tck --include atlas.nii:1,2 --map atlas.nii --table t.csv --density d.nii")
    atlas = relaid("atlas.nii", laid_out)
    given = [laid_out(line) for line in lines]
    result = voxloom.dissect(given, include=(atlas, [1, 2]), map={"atlas": atlas}, device=device)
    assert_lines("out.tck", result.streamlines)
    assert_table("t.csv", result.table)
    assert_holds("d.nii", result.density)


def test_weigh(lines, laid_out, command, device):
    command("weigh lines.tck --fod fod.nii -o w.txt")
    result = voxloom.weigh(lines.to_nibabel(), fod=relaid("fod.nii", laid_out), device=device)
    assert_array_equal(result.weights, np.loadtxt("w.txt", np.float32))


def test_connectome(lines, laid_out, command, device):
    weights = np.random.default_rng(2).uniform(0.5, 2, len(lines))
    np.savetxt("w.txt", weights)
    command("connectome lines.tck --atlas atlas.nii --weights w.txt -o m.csv --connections c.csv")
    result = voxloom.connectome(lines, atlas=relaid("atlas.nii", laid_out), weights=laid_out(weights), device=device)
    assert_array_equal(result.connectome, np.loadtxt("m.csv", delimiter=","))
    assert_table("c.csv", result.connections)


def test_a_call_with_an_output_is_the_command(balls, command, device):
    save("in.nii", balls)
    command("segment in.nii -o out.nii --preset nuclei --table t.csv")
    result = voxloom.segment("in.nii", preset="nuclei", output="own.nii", table="own.csv", device=device)
    assert result.report["count"] == 6
    assert_holds("out.nii", result.labels)
    assert_table("t.csv", result.table)


def test_an_array_goes_by_blocks_within_a_limit(balls, device):
    array = np.tile(balls, (6, 4, 3))
    whole = voxloom.filter(array, size=1, device=device).image
    assert_array_equal(voxloom.filter(array, size=1, memory="16M", device=device).image, whole)
    written = voxloom.segment(array, threshold=500, memory="20M", output="out.ome.zarr", device=device)
    assert written.report["by_blocks"]
    assert_array_equal(written.labels, voxloom.segment(array, threshold=500, device=device).labels)
