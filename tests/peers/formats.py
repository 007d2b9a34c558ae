"""Check that nibabel, trx-python and MRtrix3 read what voxloom writes at the right coordinates, oblique or not."""

import nibabel as nib
import numpy as np
from common import Bench, load, parse_arguments, run
from trx import trx_file_memmap


def check_scan(bench: Bench, name: str) -> None:
    scan = bench.data / "diffusion" / f"{name}.nii.gz"
    for extension in ("tck", "trk", "trx"):
        bench.track(scan, bench.work / f"lines.{extension}", "--algorithm", "tensor", "--cutoff", 0.2, "--seeds", 3000)
    points = nib.streamlines.load(bench.work / "lines.tck").streamlines.get_data()
    np.testing.assert_allclose(nib.streamlines.load(bench.work / "lines.trk").streamlines.get_data(), points, atol=1e-3)
    trx = trx_file_memmap.load(str(bench.work / "lines.trx"))
    np.testing.assert_allclose(trx.streamlines.get_data(), points, atol=1e-3)
    np.testing.assert_allclose(trx.header["VOXEL_TO_RASMM"], load(scan)[1], atol=1e-3)

    # MRtrix3's own FA, sampled by MRtrix3 along our lines, shows that they lie on the anatomy.
    tensors, anisotropy, samples = (bench.work / file for file in ("tensors.mif", "fa.mif", "samples.txt"))
    stem = bench.data / "diffusion" / name
    run("dwi2tensor", scan, tensors, "-fslgrad", f"{stem}.bvec", f"{stem}.bval", "-force")
    run("tensor2metric", tensors, "-fa", anisotropy, "-force")
    # It is not a number where there is no signal.
    run("mrcalc", anisotropy, "-finite", anisotropy, 0, "-if", bench.work / "finite.mif", "-force")
    run("tcksample", bench.work / "lines.tck", bench.work / "finite.mif", samples, "-stat_tck", "mean", "-force")
    means = np.loadtxt(samples).ravel()
    np.testing.assert_equal(len(means), len(trx.streamlines))
    np.testing.assert_array_less(0.95, np.mean(means > 0.2))
    print(f"{name}: {len(means)} lines agree in TCK, TRK and TRX; MRtrix3's FA along them is {np.nanmean(means):.2f}")


def check_attributes(bench: Bench) -> None:
    formats = bench.data / "diffusion" / "formats"
    run(*bench.command("convert", formats / "small_compressed.trx", "copy.trx"))
    before, after = (
        trx_file_memmap.load(str(file)) for file in (formats / "small_compressed.trx", bench.work / "copy.trx")
    )
    np.testing.assert_allclose(after.streamlines.get_data(), before.streamlines.get_data())
    np.testing.assert_equal(after.groups, before.groups)
    for name, values in before.data_per_vertex.items():
        np.testing.assert_array_equal(after.data_per_vertex[name].get_data(), values.get_data())
    np.testing.assert_equal(after.data_per_streamline, before.data_per_streamline)
    np.testing.assert_equal(after.data_per_group, before.data_per_group)

    run(*bench.command("convert", formats / "complex.trk", "copy.trx"))
    run(*bench.command("convert", bench.work / "copy.trx", "copy.trk"))
    first, second = (
        nib.streamlines.load(file).tractogram for file in (formats / "complex.trk", bench.work / "copy.trk")
    )
    np.testing.assert_equal(dict(second.data_per_streamline), dict(first.data_per_streamline))
    for name, values in first.data_per_point.items():
        np.testing.assert_array_equal(second.data_per_point[name].get_data(), values.get_data())
    print("Per-point, per-line and group data survive TRX and TRK")


def main() -> None:
    bench = parse_arguments(__doc__)
    for name in ("brain60/dwi", "scanner/oblique", "scanner/sagittal"):
        check_scan(bench, name)
    check_attributes(bench)


if __name__ == "__main__":
    main()
