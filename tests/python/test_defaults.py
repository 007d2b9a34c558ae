"""Generated images with the traits of real ones, under default settings."""

import numpy as np
import pytest

import voxloom


def test_tissue_beside_bright_fluid_is_not_taken_for_air(device):
    directions = np.random.default_rng(0).normal(size=(30, 3))
    gradients = np.r_[np.zeros((1, 4)), np.c_[directions / np.linalg.norm(directions, axis=1)[:, None], [1000] * 30]]
    is_fluid = np.broadcast_to(np.arange(12) < 3, (12, 12, 12))
    signal = np.where(is_fluid, 1100, 260) * np.exp(-gradients[:, 3, None, None, None] * np.where(is_fluid, 3e-3, 8e-4))
    fit = voxloom.fit(voxloom.Image(signal, axes="tzyx", affine=np.eye(4), gradients=gradients), device=device)
    assert fit.mask.all()
    assert fit.md[6, 6, 8] == pytest.approx(8e-4, rel=0.01)
