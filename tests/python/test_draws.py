import pickle

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

import shardrand as sr

WHOLE = oracle.rand(42, 8 * 6 * 5).reshape(8, 6, 5)


@pytest.fixture
def draw(gen):
    return gen.draw(sr.Uniform(), WHOLE.shape)


@pytest.mark.parametrize(
    "index",
    [np.s_[2:5], np.s_[:, -4:, ::2], np.s_[..., 1:99], np.s_[1::3, ..., :1], np.s_[5:2], (), ...],
)
def test_slices_are_numpys(draw, index):
    assert_array_equal(draw[index].numpy(), WHOLE[index], strict=True)
    assert_array_equal(draw[index][1:].numpy(), WHOLE[index][1:], strict=True)


@pytest.mark.parametrize(
    "index",
    [0, np.int64(-8), np.s_[-1, -3:], np.s_[::3, 2], np.s_[..., 4], np.s_[1, ::2, 3], (1, 2, 3)],
)
def test_an_integer_drops_its_dim(draw, index):
    for part in [draw[index], pickle.loads(pickle.dumps(draw[index]))]:
        assert_array_equal(np.asarray(part), WHOLE[index], strict=True)


def test_what_an_integer_leaves_is_a_draw_like_any_other(draw, gen):
    assert_array_equal(draw[1::3][1][::2][:, 1:][2], WHOLE[4, 4, 1:])
    assert_array_equal(draw[:, 2].shard(sr.Shard((8, 5), 2, "SS0:2", 1)), WHOLE[[2, 3, 6, 7], 2])
    assert_array_equal(draw[3].fill(np.empty((5, 6), "float32").T), WHOLE[3])
    pairs = gen.draw(sr.Normal(), (4, 3, 9), dtype="complex64", strides=(1, 4, 12))
    assert_array_equal(pairs[2, :, 1::2], pairs.numpy()[2, :, 1::2])
    assert np.asarray(draw, dtype="float64").dtype == np.float64


def test_a_slice_costs_only_its_own_size(gen):
    assert_array_equal(gen.draw(sr.Uniform(), 2**28)[:9].numpy(), oracle.rand(42, 9))
    assert gen.draw(sr.Normal(), (2**20, 2**20))[-2:, -2:].numpy().shape == (2, 2)


def test_a_cut_does_not_repeat_the_earlier_ones(gen, monkeypatch):
    part = gen.draw(sr.Uniform(), 3005)
    cuts, cut = [], sr._core.Draw.slice
    monkeypatch.setattr(
        sr._core.Draw, "slice", lambda draw, box: cuts.append(box) or cut(draw, box)
    )
    for _ in range(3000):
        part = part[1:]
    assert len(cuts) == 3000
    assert_array_equal(part.numpy(), oracle.rand(42, 3005)[3000:])
    assert_array_equal(pickle.loads(pickle.dumps(part)).numpy(), part.numpy())


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (True, TypeError),
        (None, TypeError),
        ([0], TypeError),
        (np.arange(1), TypeError),
        (8, IndexError),
        (-9, IndexError),
        (np.s_[::-1], ValueError),
        (np.s_[:, :, :, :], IndexError),
    ],
)
def test_other_subscripts_are_refused(draw, index, error):
    with pytest.raises(error, match="slice: expected"):
        draw[index]


def test_a_single_device_shard_is_its_part_of_the_whole(draw, twin):
    shard = sr.Shard(WHOLE.shape, (2, 2), ["SS0:2", "S-1"], rank=3)
    expected = WHOLE[[2, 3, 6, 7], :, 3:]
    assert (shard.local_shape, shard.global_offset) == (expected.shape, (2, 0, 3))
    assert_array_equal(draw.shard(shard).numpy(), expected)
    assert_array_equal(twin.draw(sr.Uniform(), shard, seeding="single-device").numpy(), expected)
    assert twin.get_offset() == draw.increment == 4


def test_a_dtensor_shard_starts_at_its_own_offset(gen):
    shard = sr.Shard((8, 16), (2, 2), "S0,S1", rank=2)
    assert (shard.start_increment, shard.end_increment) == (64, 128)
    values = gen.draw(sr.Uniform(), shard, seeding="dtensor").numpy()
    assert_array_equal(values, oracle.rand(42, 32, offset=64).reshape(4, 8))
    assert gen.get_offset() == 128


def test_overlaps():
    # The starts are 0, 32, 64 and 96, and the next op begins at 64.
    assert sr.overlaps((8, 8), (2, 2), "S0,S0", gpu="a100") == [(2, None, 0, 1), (3, None, 1, 1)]
    assert sr.overlaps((8, 8), (2, 2), "S0,S1", gpu="a100") == []


@pytest.mark.parametrize(
    ("placements", "rank", "message"),
    [("X0", 0, "placements"), ("S2", 0, "placements"), ("S0,R", 0, "placements"), ("R", 2, "rank")],
)
def test_bad_layouts_are_refused_at_once(placements, rank, message):
    with pytest.raises(ValueError, match=f"{message}: expected"):
        sr.Shard((4, 4), 2, placements, rank)


def test_a_draw_says_what_is_not_exact():
    def draw(gpu, distribution):
        return sr.Generator(0, gpu=gpu).draw(distribution, 10**6)

    assert (draw("a100", sr.Normal()).tolerance, draw("a100", sr.Normal()).inferred) == (None, ())
    assert draw("mi300x", sr.Uniform()).tolerance is None
    assert "2e-6" in draw("mi300x", sr.Normal()).tolerance
    assert "tolerance: 2e-6" in repr(draw("mi300x", sr.Normal())[:4])
    assert sr.keys.draw(sr.keys.key(0), sr.Normal(), 4).tolerance is not None
    on_a40 = draw("a40", sr.Uniform())
    assert on_a40.inferred == ("threads_per_multiprocessor",)
    assert pickle.loads(pickle.dumps(on_a40)).inferred == on_a40.inferred
    assert on_a40[:100].inferred == draw("nvidia:84:1536", sr.Uniform()).inferred == ()
