"""Attention masks, keyed integers, Triton's functions and PyTorch 2.16."""

import pickle
from pathlib import Path

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shardrand as sr


def table(name):
    lines = (Path(__file__).parents[1] / "tables" / name).read_text().splitlines()
    return [line.removesuffix(" |").split(" | ") for line in lines[1:]]


def test_keyed_integers_are_pytorchs():
    for dtype, key, low, high, values in table("keyed_integers.txt"):
        key = np.array(key.split(), np.uint64)
        low, high = (None if bound == "None" else int(bound) for bound in (low, high))
        if values == "refused":
            with pytest.raises(ValueError, match=r"(low|high): expected"):
                sr.keys.randint(key, 7, low=low, high=high, dtype=dtype)
            continue
        expected = np.array(values.split(), dtype)
        got = sr.keys.randint(key, 7, low=low, high=high, dtype=dtype)
        assert_array_equal(got, expected, strict=True)
        if low is None:
            assert_array_equal(sr.keys.bits(key, 7, dtype=dtype), expected, strict=True)


def test_bits_need_a_key(gen):
    with pytest.raises(ValueError, match="key: expected one"):
        gen.draw(sr.Bits(), 3, dtype="int32")


def test_triton_is_its_interpreter():
    for seed, dtype, offset, words, uniforms, normals, singles in table("triton.txt"):
        arguments = int(seed), np.full((2, 1), int(offset), dtype)
        for four, one, values, single, tolerance in zip(
            [sr.triton.randint4x, sr.triton.rand4x, sr.triton.randn4x],
            [sr.triton.randint, sr.triton.rand, sr.triton.randn],
            [words, uniforms, normals],
            singles.split(),
            [0, 0, 2e-6],
            strict=True,
        ):
            got = np.stack([*four(*arguments), one(*arguments)], axis=-1).astype(float)
            expected = np.broadcast_to(np.array([*values.split(), single], float), (2, 1, 5))
            assert_allclose(got, expected, rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", ">i8"])
def test_triton_broadcasts_seeds_against_offsets(dtype):
    seeds = np.array([[-1], [5], [-7]], dtype="int16")
    offsets = np.arange(-70_000, 70_000).astype(dtype)[::-2]
    counters = offsets.astype(np.uint32 if offsets.itemsize <= 4 else np.uint64)
    expected = [oracle.philox(int(seed) % 2**64, 0 * counters, counters) for seed in seeds.flat]
    assert_array_equal(np.stack(sr.triton.randint4x(seeds, offsets), axis=-1), expected)
    by_rows = sr.triton.randn(seeds, offsets)
    assert_array_equal(sr.triton.randn(seeds.T, offsets[:, None]), by_rows.T, strict=True)
    assert_array_equal(sr.triton.randn([2**64 - 1, 5, -7], offsets[9]), by_rows[:, 9], strict=True)
    assert_array_equal(sr.triton.randn(5, offsets), by_rows[1], strict=True)


@pytest.mark.parametrize(
    "offsets", [range(0), range(70_000), range(9, -200_000, -3), range(2**63, 2**63 + 5)]
)
def test_triton_reads_a_range_as_an_array(offsets):
    expected = sr.triton.rand(3, np.array([offset % 2**64 for offset in offsets], np.uint64))
    assert_array_equal(sr.triton.rand(3, offsets), expected, strict=True)
    assert_array_equal(sr.triton.rand([3], offsets), expected, strict=True)


def test_triton_refuses_what_is_no_integer_or_does_not_broadcast():
    for offsets in [0.5], range(2**64 - 1, 2**64 + 1):
        with pytest.raises(TypeError, match="offsets: expected integers"):
            sr.triton.rand(0, offsets)
    for seed in 0.5, [0.5], np.ones(1):
        with pytest.raises(TypeError, match="seed: expected"):
            sr.triton.rand(seed, 0)
    with pytest.raises(ValueError, match="broadcast"):
        sr.triton.rand([1, 2], range(3))


def test_dtensor_tracks_the_ops_that_pytorch_2_16_does():
    distributions = {
        "uniform_": sr.Uniform(),
        "normal_": sr.Normal(),
        "bernoulli_": sr.Bernoulli(),
        "exponential_": sr.Exponential(),
        "geometric_": sr.Geometric(0.3),
        "log_normal_": sr.LogNormal(),
        "cauchy_": sr.Cauchy(),
    }
    for op, tracked in table("tracked.txt"):
        gen = sr.Generator(0, gpu="a100", torch="2.16")
        gen.draw(distributions[op], sr.Shard((64,), 2, "S0", 1), seeding="dtensor")
        assert gen.get_offset() == (64 if tracked == "True" else 4), op


def test_efficient_attention_starts_as_rand_does():
    for seed in range(20):
        mask = sr.AttentionMask(0.5, kernel="efficient")
        draw = sr.Generator(seed, gpu="t4").draw(mask, (1, 1, 2, 2))
        assert draw[0, 0, 0, 0].numpy() == (oracle.rand(seed, 1)[0] > 0.5)


def test_one_head_of_a_giant_mask_costs_its_own_size_and_pickles(gen):
    draw = gen.draw(sr.AttentionMask(0.1, kernel="flash"), (8, 64, 2**17, 2**17))
    assert gen.get_offset() == 32 * 8 * 64
    corner = pickle.loads(pickle.dumps(draw[7, 63, -512:, -512:])).numpy()
    assert corner.dtype == bool
    assert corner.mean() == pytest.approx(230 / 256, abs=0.003)


@pytest.mark.parametrize(("kernel", "cause"), [("cudnn", "cuDNN"), ("math", "dropout mask")])
def test_other_attention_kernels_are_refused_by_name(gen, kernel, cause):
    with pytest.raises(ValueError, match=f"kernel: .*{cause}"):
        gen.draw(sr.AttentionMask(0.1, kernel=kernel), (1, 1, 8, 8))
    assert gen.get_offset() == 0
