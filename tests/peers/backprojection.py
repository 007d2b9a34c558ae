"""Compare reconstructions of an analytic Shepp-Logan sinogram with silx's, and the CPU's speed with scikit-image's.

silx needs an OpenCL driver, such as PoCL; without one, that part is left out.
"""

import time

import numpy as np
import tifffile
from common import Array, Bench, parse_arguments
from skimage.transform import iradon

# Value, half axes, centre and tilt in degrees (Shepp and Logan, IEEE Trans. Nucl. Sci. 1974).
HEAD = np.array(
    [
        [2, 0.69, 0.92, 0, 0, 0],
        [-0.98, 0.6624, 0.874, 0, -0.0184, 0],
        [-0.02, 0.11, 0.31, 0.22, 0, -18],
        [-0.02, 0.16, 0.41, -0.22, 0, 18],
        [0.01, 0.21, 0.25, 0, 0.35, 0],
        [0.01, 0.046, 0.046, 0, 0.1, 0],
        [0.01, 0.046, 0.046, 0, -0.1, 0],
        [0.01, 0.046, 0.023, -0.08, -0.605, 0],
        [0.01, 0.023, 0.023, 0, -0.605, 0],
        [0.01, 0.023, 0.046, 0.06, -0.605, 0],
    ]
)


def sinogram_of(width: int, angles: Array, axes: Array) -> Array:
    radius = 0.45 * width
    across = (np.arange(width) - axes[:, None]) / radius
    total = np.zeros(across.shape)
    for value, a, b, x, y, tilt in HEAD:
        own = angles[:, None] - np.radians(tilt)
        reach = np.hypot(a * np.cos(own), b * np.sin(own))
        share = (across - (x * np.cos(angles) + y * np.sin(angles))[:, None]) / reach
        total += 2 * value * a * b / reach * np.sqrt(np.maximum(1 - share**2, 0))
    return (radius * total).astype(np.float32)


def error_of(image: Array, middle: float) -> float:
    """Return the relative L2 error within the circle, against the phantom averaged over each pixel."""
    width = len(image)
    steps = ((np.arange(4 * width) - 1.5) / 4 - middle) / (0.45 * width)
    right, up = np.meshgrid(steps, -steps)
    fine = np.zeros(right.shape)
    for value, a, b, x, y, tilt in HEAD:
        turned = ((right - x) + 1j * (up - y)) * np.exp(-1j * np.radians(tilt))
        fine += value * (np.hypot(turned.real / a, turned.imag / b) <= 1)
    truth = fine.reshape(width, 4, width, 4).mean((1, 3))
    inside = np.hypot(right, up)[::4, ::4] < 1.05
    return float(np.linalg.norm((image - truth)[inside]) / np.linalg.norm(truth[inside]))


def reconstruct(bench: Bench, sinogram: Array, *options: object) -> tuple[Array, dict[str, float]]:
    scan, output = bench.work / "sinogram.tif", bench.work / "slice.tif"
    tifffile.imwrite(scan, sinogram)
    report = bench.report_of("reconstruct", scan, output, *options)
    return tifffile.imread(output), report["seconds"]


def compare_errors(bench: Bench) -> None:
    try:
        from silx.opencl.backprojection import Backprojection
    except ImportError as error:
        print(f"silx is left out: {error}")
        return
    angles = np.arange(400) * np.pi / 400
    print("| Width | Centre | Wobble | Voxloom | silx |")
    for width, centre, wobble in ((256, 128, 0), (257, 128, 0), (256, 130.3, 0), (257, 127.5, 2.5)):
        shifts = wobble * np.sin(21 * angles)
        sinogram = sinogram_of(width, angles, centre + shifts)
        np.savetxt(bench.work / "shifts.txt", shifts)
        # silx puts the axis on the same place in the slice as on the detector, so ours is moved there too.
        offset = f"--offset={width // 2 - centre},{width // 2 - centre}"
        ours, _ = reconstruct(bench, sinogram, "--center", centre, offset, "--shifts", bench.work / "shifts.txt")
        peer = Backprojection(
            sinogram.shape, axis_position=centre, angles=angles, extra_options={"use_textures": False}
        )
        peer.cl_mem["d_axes"].set((centre + shifts).astype(np.float32))
        theirs = peer.filtered_backprojection(sinogram)
        print(f"| {width} | {centre} | {wobble} | {error_of(ours, centre):.5f} | {error_of(theirs, centre):.5f} |")


def compare_speed(bench: Bench) -> None:
    print("| Side and angles | iradon, s | Voxloom, s | Ratio | The whole command, s |")
    for side in (512, 1024):
        angles = np.arange(side) * np.pi / side
        sinogram = sinogram_of(side, angles, np.full(side, side // 2))
        start = time.perf_counter()
        iradon(sinogram.T, np.degrees(angles), output_size=side, circle=False)
        theirs = time.perf_counter() - start
        runs = [reconstruct(bench, sinogram, "--device", "cpu", "--threads", 2)[1] for _ in range(3)]
        ours, whole = (float(np.median([seconds[stage] for seconds in runs])) for stage in ("reconstruct", "total"))
        print(f"| {side} | {theirs:.2f} | {ours:.3f} | {theirs / ours:.0f} | {whole:.3f} |")


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    compare_errors(arguments)
    compare_speed(arguments)
