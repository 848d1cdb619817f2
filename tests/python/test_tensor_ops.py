"""`multinomial` and `bernoulli`, as methods of the generator."""

import re

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from test_mode_dtensor import Shard, as_rank, scatter

import shardrand as sr

BASE = torch.rand(6, 40, generator=torch.Generator().manual_seed(0)) + 0.01
LAYOUTS = {
    "contiguous": BASE,
    "one row": BASE[2],
    "transposed": BASE.T,
    "gaps": BASE[::2, 1::3],
    "transposed with gaps": BASE.T[::2],
    "broadcast rows": BASE[0].expand(5, 40),
    "broadcast columns": BASE[:, :1].expand(6, 9),
    "float64": BASE.double(),
    "parameter": torch.nn.Parameter(BASE),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_multinomial_is_pytorchs_race(gen, twin, layout):
    weights = LAYOUTS[layout]
    noise = twin.fill(sr.Exponential(), torch.empty_like(weights))
    assert_array_equal(gen.multinomial(weights, 3), (weights / noise).topk(3).indices, strict=True)
    assert gen.get_offset() == twin.get_offset()


def test_weights_may_be_lists_and_read_only_or_flipped_arrays(gen, twin):
    weights = np.broadcast_to(np.arange(9, dtype=np.float32)[::-1], (4, 9))
    assert_array_equal(gen.multinomial(weights), twin.multinomial(weights.tolist()))
    assert gen.multinomial(np.ones((0, 3))).shape == (0, 1)


@pytest.mark.parametrize(
    "values",
    [[0.1, 0.2, 0.3, 0.4], ((1, 0.5), (0.25, 0)), [np.float64(0.5), 0.2], [np.float32(0.5), 0.2]],
)
@pytest.mark.parametrize("default", [torch.float32, torch.float64])
def test_a_list_is_read_as_torch_tensor_reads_it(gen, twin, values, default):
    torch.set_default_dtype(default)
    try:
        for _ in range(20):
            assert_array_equal(gen.multinomial(values), twin.multinomial(torch.tensor(values)))
            flips = twin.bernoulli(torch.tensor(values))
            assert_array_equal(gen.bernoulli(values), flips, strict=True)
    finally:
        torch.set_default_dtype(torch.float32)


def gpu_topk(values, count):
    """The order of PyTorch's GPU kernel: a gather, and then a bitonic sort of 32 slots."""
    lowest = sorted(values)[-count]
    above = [i for i, value in enumerate(values) if value > lowest]
    slots = (above + [i for i, value in enumerate(values) if value == lowest])[:count]
    if not 1 < count <= 32:
        return sorted(slots, key=lambda i: -values[i])
    slots += [None] * (32 - count)
    for size in (2, 4, 8, 16, 32):
        for stride in (16, 8, 4, 2, 1):
            for i in (i for i in range(32) if stride < size and not i & stride):
                a, b = slots[i], slots[i + stride]
                if (b is None or (a is not None and values[a] > values[b])) == bool(i & size):
                    slots[i], slots[i + stride] = b, a
    return slots[:count]


def test_the_model_of_topk_gives_a_real_gpus_answer():
    assert gpu_topk([3, 2, 3, 2, 1, 1], 2) == [2, 0]  # pytorch/pytorch#127196


@pytest.mark.parametrize("count", [1, 2, 3, 17, 32, 33])
def test_tied_samples_come_in_the_gpus_order(gen, twin, count):
    weights = torch.ones(300, 200, dtype=torch.bfloat16)
    ratios = weights / twin.fill(sr.Exponential(), torch.empty_like(weights))
    expected = [gpu_topk(row, count) for row in ratios.tolist()]
    assert gen.multinomial(weights, count).tolist() == expected
    with as_rank(1, (2,)) as mesh:
        rows = scatter(weights, mesh, [Shard(0)])
        with sr.torch.mode(gen.set_offset(0), "single-device"):
            assert rows.multinomial(count).to_local().tolist() == expected[150:]


@pytest.mark.parametrize("kept_bytes", [0, 40])
def test_freed_storage_is_refused(gen, kept_bytes):
    whole = torch.ones(64)
    view, gapped = whole[8:40], whole[4::2]
    whole.untyped_storage().resize_(kept_bytes)

    def in_the_mode(op):
        with sr.torch.mode(gen):
            op()

    for call in [
        lambda: gen.fill(sr.Normal(), view),
        lambda: gen.fill(sr.Normal(), gapped),
        lambda: gen.multinomial(view),
        lambda: gen.bernoulli(view),
        lambda: sr.identify(view),
        lambda: in_the_mode(view.normal_),
        lambda: in_the_mode(view.bernoulli),
        lambda: in_the_mode(lambda: view.multinomial(1)),
        lambda: in_the_mode(lambda: torch.dropout(view, 0.5, True)),
    ]:
        with pytest.raises(RuntimeError, match="data is not allocated"):
            call()
    assert gen.get_offset() == 0


def test_a_generator_or_a_key_for_each_row():
    ours, twins = ([sr.Generator(seed, gpu="l4") for seed in range(3)] for _ in range(2))
    expected = [twins[row % 3].multinomial(BASE[row], 2) for row in range(6)]
    assert_array_equal(sr.multinomial(ours * 2, BASE, 2), expected)
    assert [one.get_offset() for one in ours] == [8, 8, 8]

    keys = sr.keys.split(sr.keys.key(1), 6)
    expected = [sr.keys.multinomial(key, row, 2) for key, row in zip(keys, BASE, strict=True)]
    assert_array_equal(sr.keys.multinomial(keys, BASE, 2), expected)


@pytest.mark.parametrize(
    ("weights", "samples"),
    [
        ([1, -1.0], 1),
        ([1, np.nan], 1),
        ([[1, 1], [0.0, 0]], 1),
        ([1.0], 2),
        ([1.0], 0),
        ([[[1.0]]], 1),
    ],
)
def test_bad_weights_get_pytorchs_words_and_move_nothing(gen, weights, samples):
    with pytest.raises(RuntimeError) as theirs:
        torch.multinomial(torch.tensor(weights), samples)
    with pytest.raises(ValueError, match=re.escape(str(theirs.value))):
        gen.multinomial(weights, samples)
    with pytest.raises(ValueError, match="element < 0"):
        sr.multinomial([gen, gen], np.array([[1, 1], [1, -1.0]]))
    assert gen.get_offset() == 0


def test_bernoulli_fills_or_makes_an_array(gen, twin):
    p = BASE.clamp(max=1)
    made = gen.bernoulli(p.numpy())
    assert_array_equal(made, twin.bernoulli(p, out=torch.empty(6, 40, dtype=torch.bool)))
    assert (made.dtype, gen.get_offset()) == (np.float32, 12)
    assert_array_equal(gen.bernoulli([0, 1.0], out=np.empty((3, 2), "int8")), [[0, 1]] * 3)


def test_bernoulli_follows_the_layout_of_pytorchs_converted_copy(gen, twin):
    p = BASE[0, :5].clamp(max=1).expand(7, 5)
    for given in [p.half()[0].expand(7, 5), p.double()[0].expand(7, 5)]:
        outs = [torch.empty(5, 7).T for _ in range(2)]
        assert torch.equal(
            gen.bernoulli(given, out=outs[0]), twin.bernoulli(given.float(), out=outs[1])
        )
