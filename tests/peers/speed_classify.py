"""Time the classifier on 512³ voxels, beside cuCIM's features alone at four scales."""

import importlib

from common import parse_arguments, seconds_of


def main() -> None:
    print(parse_arguments(__doc__).benchmark("label"), flush=True)
    cupy, feature = (importlib.import_module(name) for name in ("cupy", "cucim.skimage.feature"))
    image = cupy.random.standard_normal((512,) * 3, dtype="float32")

    def describe() -> None:
        feature.multiscale_basic_features(image, sigma_min=1, sigma_max=8, num_sigma=4)
        cupy.cuda.Device().synchronize()

    print(f"| cuCIM's features | {1000 * min(seconds_of(describe) for _ in range(3)):.0f} | |")


if __name__ == "__main__":
    main()
