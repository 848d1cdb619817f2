"""`nn.init`'s functions that differ between releases, or that skip meta tensors."""

import statistics

import oracle
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import shardrand as sr
from shardrand.torch import mode

INSTALLED = nn.init._no_grad_trunc_normal_
# mean, std, a, b
BOUNDS = [(0, 1, -2, 2), (0, 0.02, -2, 2), (1, 0.3, 0.1, 1.9), (0.5, 2, 0.9, 1.4), (0, 1, 1.5, 4)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("bounds", BOUNDS)
def test_truncation_is_the_installed_releases_own_when_that_is_chosen(bounds, dtype):
    assert INSTALLED.__code__.co_filename == nn.init.__file__
    # Up to 2.11, an NVIDIA profile would have its own `erfinv` where this has the CPU's.
    ours, theirs = (sr.Generator(42, gpu="mi300x", torch="installed") for _ in range(2))
    with mode(theirs):
        expected = INSTALLED(torch.empty(30, 20, dtype=dtype).T, *bounds)
    with mode(ours):
        actual = nn.init.trunc_normal_(nn.Parameter(torch.empty(30, 20, dtype=dtype).T), *bounds)
    assert torch.equal(actual, expected)
    assert ours.get_offset() == theirs.get_offset()


def test_release_2_11_inverts_the_distribution_function():
    normal = statistics.NormalDist()
    low, high = normal.cdf(-2), normal.cdf(2)
    expected = [normal.inv_cdf(low + (high - low) * float(u)) for u in oracle.rand(0, 500)]
    gen, own = (kind(0, gpu="a100", torch="2.11") for kind in (sr.Generator, sr.torch.Generator))
    assert_allclose(nn.init.trunc_normal_(torch.empty(500), generator=own), expected, atol=2e-6)
    with mode(gen):
        assert_allclose(nn.init.trunc_normal_(torch.empty(500)), expected, atol=2e-6)
    assert gen.get_offset() == own.get_offset() == 4


def test_a_mean_far_outside_the_bounds_warns_as_in_pytorch(gen):
    with mode(gen), pytest.warns(UserWarning, match="more than 2 std"):
        nn.init.trunc_normal_(torch.empty(3), 0, 1, 3, 4)


def second_stage(initialise, first_device, release="2.14", advance=False):
    with mode(sr.Generator(42, gpu="a100", torch=release), advance_on_meta=advance):
        if first_device:
            initialise(torch.empty(20, 30, device=first_device))
        return initialise(torch.empty(20, 30))


@pytest.mark.parametrize("release", ["2.11", "2.14"])
@pytest.mark.parametrize(
    "initialise",
    [
        *(lambda w, bounds=bounds: nn.init.trunc_normal_(w, *bounds) for bounds in BOUNDS),
        nn.init.orthogonal_,
        lambda w: nn.init.sparse_(w, 0.5),
    ],
)
def test_a_later_pipeline_stage_gets_its_own_weights(initialise, release):
    skipped = second_stage(initialise, "meta", release, advance=True)
    assert torch.equal(skipped, second_stage(initialise, "cpu", release))


@pytest.mark.parametrize("initialise", [nn.init.trunc_normal_, nn.init.orthogonal_])
def test_meta_tensors_draw_nothing_unless_asked(initialise):
    assert torch.equal(second_stage(initialise, "meta"), second_stage(initialise, None))
