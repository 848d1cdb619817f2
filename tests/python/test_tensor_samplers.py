"""`poisson`, gamma, `binomial`, `rrelu`, and `multinomial` with replacement."""

import hashlib
import math
from pathlib import Path

import numpy as np
import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import distributions
from torch.nn import functional as F

import shardrand as sr
from shardrand.torch import mode

TABLE = (Path(__file__).parents[1] / "tables/tensor_ops.txt").read_text().splitlines()
OPS = {
    "poisson": sr.Poisson,
    "standard_gamma": sr.StandardGamma,
    "binomial": sr.Binomial,
    "rrelu_noise": sr.RReluNoise,
}
MANY = 200_000


def ramp(text, shape, dtype):
    """Spreads values over a range, or over a range of exponents, by a multiplicative hash."""
    kind, low, high, *whole = text.split()
    share = (np.arange(1, math.prod(shape) + 1) * 2654435761 % 2**32 // 256) / 2**24
    values = float(low) + (float(high) - float(low)) * share
    if kind == "octaves":
        values = np.exp2(np.floor(values)) * (1 + values % 1)
    values = torch.from_numpy(np.floor(values) if whole else values).view(shape)
    return values if dtype == torch.float64 else values.float().to(dtype)


@pytest.mark.parametrize("row", TABLE[2:], ids=lambda row: row[:40])
def test_values_are_those_of_pytorchs_machine_code(row):
    op, dtype, shape, position, parameters, digest, *ramps = map(str.strip, row.split("|"))
    dtype, shape = getattr(torch, dtype), tuple(map(int, shape.split()))
    seed, offset, end = map(int, position.split())
    gen = sr.Generator(seed, gpu="h100-sxm", torch="2.11").set_offset(offset)
    inputs = [ramp(text, shape, dtype) for text in ramps]
    if op in OPS:
        draw = gen.draw(OPS[op](*map(float, parameters.split())), shape, dtype=dtype)
        values = draw.fill(torch.empty(shape, dtype=dtype), *inputs).view(torch.uint8).numpy()
    else:
        values = gen.multinomial(*inputs, int(parameters), True, deterministic=op != "multinomial")
    assert hashlib.sha256(values).hexdigest()[:24] == digest
    assert gen.get_offset() == end


def misfit(samples, cdf):
    """Kolmogorov's statistic. A true fit exceeds 2 less than once in a thousand."""
    values, counts = samples.double().unique(return_counts=True)
    return float((counts.cumsum(0) / len(samples) - cdf(values)).abs().max() * len(samples) ** 0.5)


def cdf_of_counts(distribution, most):
    table = distribution.log_prob(torch.arange(most + 1.0).double()).exp().cumsum(0)
    return lambda counts: table[counts.long()]


def wide(x):
    return torch.tensor(x, dtype=torch.float64)


def poisson_cdf(rate):
    return lambda counts: torch.special.gammaincc(counts + 1, wide(rate))


def gamma_cdf(alpha):
    return lambda x: torch.special.gammainc(wide(alpha), x)


def binomial_cdf(n, p):
    return cdf_of_counts(distributions.Binomial(n, wide(p)), n)


@pytest.mark.parametrize(
    ("op", "cdf", "parameters"),
    [
        *((sr.Poisson(), poisson_cdf, (rate,)) for rate in (0.9, 40.0, 700.0, 1e5)),
        *((sr.StandardGamma(), gamma_cdf, (alpha,)) for alpha in (0.4, 1.0, 30.0)),
        *((sr.Binomial(), binomial_cdf, pair) for pair in [(9, 0.3), (50, 0.9), (4000, 0.6)]),
    ],
)
def test_samples_fit_their_distribution_and_not_a_near_one(gen, op, cdf, parameters):
    inputs = [[float(one)] for one in parameters]
    samples = gen.draw(op, MANY).fill(torch.empty(MANY), *inputs)
    assert misfit(samples, cdf(*parameters)) < 2
    assert misfit(samples, cdf(*parameters[:-1], parameters[-1] * 1.05)) > 2


def test_slopes_and_samples_with_replacement_fit(gen):
    slopes = gen.draw(sr.RReluNoise(0.2, 0.7), MANY).fill(torch.empty(MANY), [-1.0])
    assert (
        misfit(slopes, lambda x: (x - 0.2) / 0.5) < 2 < misfit(slopes, lambda x: (x - 0.2) / 0.51)
    )
    weights = torch.tensor([3.0, 0, 1, 4, 2])
    samples = torch.from_numpy(gen.multinomial(weights, MANY, True))
    assert misfit(samples, lambda i: weights.cumsum(0)[i.long()] / 10) < 2
    assert 1 not in samples


@pytest.mark.parametrize("op", [sr.Poisson(), sr.StandardGamma(), sr.RReluNoise()])
def test_a_slice_needs_only_its_own_inputs(gen, op):
    inputs = np.linspace(0, 5000, 300 * 400, dtype=np.float32).reshape(300, 400)
    inputs *= -1 if op == sr.RReluNoise() else 1
    draw = gen.draw(op, inputs.shape)
    part = np.s_[7::3, 100:350]
    assert_array_equal(draw[part].numpy(inputs[part]), draw.numpy(inputs, threads=1)[part])


def test_a_part_of_a_binomial_needs_whole_groups(gen):
    counts = np.arange(9 * 512, dtype=np.float32).reshape(9, 512)
    draw = gen.draw(sr.Binomial(), counts.shape)
    assert_array_equal(draw[2:7].numpy(counts[2:7], [0.3]), draw.numpy(counts, [0.3])[2:7])
    for part in np.s_[1:], np.s_[:, :256], np.s_[::2]:
        with pytest.raises(ValueError, match="whole groups of 1024"):
            draw[part].numpy(counts[part], [0.3])


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_bad_inputs_are_refused_and_move_nothing(gen, bad):
    x = torch.tensor([1, bad])
    with mode(gen):
        for op in torch.poisson, torch._standard_gamma, lambda x: torch.binomial(x, x):
            with pytest.raises(ValueError, match="expected finite numbers"):
                op(x)
        with pytest.raises(RuntimeError, match="`inf`, `nan` or element < 0"):
            x.multinomial(3, True)
    assert gen.get_offset() == 0


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_extreme_inputs_end(gen, dtype):
    limits = torch.finfo(dtype)
    x = torch.tensor([0, limits.tiny / 4, limits.tiny, 0.5, 1, limits.max], dtype=dtype).repeat(500)
    with mode(gen):
        assert (torch.poisson(x) >= 0).all()
        assert (torch._standard_gamma(x) >= limits.tiny).all()
        for shift in range(6):
            counts = torch.binomial(x, x.roll(shift))
            assert ((counts >= 0) & (counts <= x)).all()


def test_one_long_row_needs_deterministic_algorithms(gen, twin):
    weights = torch.ones(5761)
    with mode(gen):
        with pytest.raises(RuntimeError, match=r"use_deterministic_algorithms\(True\)"):
            weights.multinomial(2, True)
        torch.use_deterministic_algorithms(True)
        try:
            samples = weights.multinomial(9, True)
        finally:
            torch.use_deterministic_algorithms(False)
    assert_array_equal(samples, twin.multinomial(weights, 9, True, deterministic=True))


def test_deterministic_algorithms_need_a_release_that_has_them():
    old, new = (sr.Generator(0, gpu="a100", torch=release) for release in ("2.5", "2.6"))
    with pytest.raises(ValueError, match=r"2\.6 or later"):
        old.multinomial([1.0, 2], 2, True, deterministic=True)
    assert new.multinomial([0.0, 2], 2, True, deterministic=True).tolist() == [1, 1]


def test_amd_has_only_rrelu():
    gen = sr.Generator(0, gpu="mi300x")
    for op in sr.Poisson(), sr.StandardGamma(), sr.Binomial():
        with pytest.raises(ValueError, match="NVIDIA"):
            gen.draw(op, 4)
    with pytest.raises(ValueError, match="NVIDIA"):
        gen.multinomial([1.0, 2.0], 2, True)
    slopes = gen.draw(sr.RReluNoise(0, 1), 9).numpy([-1.0])
    assert_array_equal(slopes, sr.Generator(0, gpu="mi300x").rand(9))


@pytest.mark.parametrize("in_place", [False, True])
def test_rrelu_has_its_slopes_as_gradients(gen, in_place):
    x = torch.linspace(-1, 1, 11, requires_grad=True)
    with mode(gen):
        y = F.rrelu(x.clone(), 0.0, 1.0, training=True, inplace=in_place)
    y.sum().backward()
    slopes = torch.where(x <= 0, torch.from_numpy(oracle.rand(42, 11)), 1)
    assert torch.equal(x.grad, slopes)
    assert torch.equal(y, x * slopes)


@pytest.mark.parametrize("shape", [(5, 2), (3, 100), (9, 131), (20, 3000)])
def test_dirichlet_divides_gammas_by_their_sum(gen, twin, shape):
    alpha = torch.linspace(0.5, 3, math.prod(shape)).view(shape)
    with mode(gen):
        sample = distributions.Dirichlet(alpha).sample()
    gammas = twin.draw(sr.StandardGamma(), shape).fill(torch.empty(shape), alpha).double()
    expected = gammas / gammas.sum(-1, keepdim=True)
    torch.testing.assert_close(sample.double(), expected, rtol=5e-7, atol=0)
    assert gen.get_offset() == 12


def test_distributions_draw_from_the_generator(gen):
    alpha = torch.full((3,), 2.0, requires_grad=True)
    with mode(gen):
        distributions.Beta(alpha, 3.0).rsample().sum().backward()
        distributions.StudentT(4.0).sample((5,))
        distributions.NegativeBinomial(5, 0.3).sample((5,))
        distributions.Binomial(5, 0.3).sample((5,))
        distributions.Categorical(torch.ones(2, 4)).sample((5,))
    assert (alpha.grad > 0).all()
    assert gen.get_offset() == 12 + (4 + 12) + (12 + 20) + 44 + 4
