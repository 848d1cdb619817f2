"""One process plays each rank in turn, which works because a fill needs no communication."""

import math
from contextlib import contextmanager
from types import SimpleNamespace

import oracle
import pytest
import torch
import torch.distributed as dist
from numpy.testing import assert_array_equal
from torch import nn
from torch.distributed import tensor as dt
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import Partial, Replicate, Shard
from torch.distributed.tensor._random import OffsetBasedRNGTracker, manual_seed
from torch.distributed.tensor.debug import CommDebugMode, _clear_sharding_prop_cache
from torch.distributed.tensor.placement_types import _StridedShard
from torch.nn import functional as F
from torch.testing._internal.distributed.fake_pg import FakeStore

import shardrand as sr
from shardrand.torch import mode

LAYOUTS = [
    ((4,), (4,), [Shard(0)]),
    ((5, 3), (4,), [Shard(0)]),
    ((5, 5), (2, 2), [Shard(0), Shard(1)]),
    ((8, 8), (2, 2), [Shard(0), Shard(0)]),
    ((7, 6), (3, 2), [Replicate(), Shard(1)]),
    ((16, 3), (4, 2), [_StridedShard(0, split_factor=2), Shard(0)]),
    ((10, 4), (3, 2), [_StridedShard(0, split_factor=2), Shard(0)]),
    ((), (2,), [Replicate()]),
]
RANKS = [(*layout, rank) for layout in LAYOUTS for rank in range(math.prod(layout[1]))]


@contextmanager
def as_rank(rank, mesh_shape):
    dist.init_process_group("fake", rank=rank, world_size=math.prod(mesh_shape), store=FakeStore())
    try:
        yield init_device_mesh("cpu", mesh_shape)
    finally:
        _clear_sharding_prop_cache()
        dist.destroy_process_group()


@pytest.fixture
def mesh():
    with as_rank(1, (2,)) as mesh:
        yield mesh


def scatter(whole, mesh, placements):
    return dt.distribute_tensor(whole, mesh, placements, src_data_rank=None)


def pytorchs_offsets(spec):
    tracker = object.__new__(OffsetBasedRNGTracker)  # its constructor refuses a CPU mesh
    if hasattr(tracker, "_compute_rng_offsets"):
        return tracker._compute_rng_offsets(spec)
    start, end = SimpleNamespace(offset=0), SimpleNamespace()  # as in 2.11
    tracker._set_pre_op_offset(start, spec)
    tracker._set_post_op_offset(end, spec, 0)
    return start.offset, end.offset


@pytest.mark.parametrize(("shape", "mesh_shape", "placements", "rank"), RANKS)
def test_dtensor_seeding_uses_the_offsets_of_pytorchs_tracker(
    gen, shape, mesh_shape, placements, rank
):
    with as_rank(rank, mesh_shape) as mesh:
        tensor = scatter(torch.zeros(shape), mesh, placements)
        start, end = pytorchs_offsets(tensor._spec)
        with mode(gen, "dtensor"):
            results = tensor.uniform_(), torch.rand_like(tensor)
        for op, result in enumerate(results):
            local = result.to_local().flatten()
            assert_array_equal(local, oracle.rand(42, len(local), offset=op * end + start))
    assert gen.get_offset() == 2 * end
    shard = sr.Shard(shape, mesh_shape, placements, rank)
    assert (shard.start_increment, shard.end_increment) == (start, end)


@pytest.mark.parametrize(("shape", "mesh_shape", "placements", "rank"), RANKS)
def test_single_device_seeding_gives_the_ranks_part(gen, twin, shape, mesh_shape, placements, rank):
    def program(x):
        return [
            F.dropout(x, 0.3),
            torch.randn_like(x),
            torch.randint_like(x, 3, 99, dtype=torch.int64),
            x.clone().exponential_(),
            x.clone().bernoulli_(0.4),
            torch.bernoulli(torch.rand_like(x)),
            nn.init.trunc_normal_(x.clone(), a=-1, b=1),
            nn.init.trunc_normal_(x.clone(), a=0.5, b=1),
            torch.rand_like(x),
        ]

    with mode(twin):
        wholes = program(torch.ones(shape))
    with as_rank(rank, mesh_shape) as mesh:
        ones = scatter(torch.ones(shape), mesh, placements)
        with CommDebugMode() as communication, mode(gen, "single-device"):
            parts = program(ones)
        assert communication.get_total_counts() == 0
        for part, whole in zip(parts, wholes, strict=True):
            assert torch.equal(part.to_local(), scatter(whole, mesh, placements).to_local())
    assert gen.get_offset() == twin.get_offset()


def test_a_transposed_dtensor_fills_in_memory_order(gen, mesh):
    tensor = scatter(torch.zeros(4, 6), mesh, [Shard(0)]).T
    with mode(gen, "single-device"):
        assert_array_equal(tensor.uniform_().to_local(), oracle.rand(42, 24).reshape(4, 6)[2:].T)
    with mode(gen, "dtensor"):
        assert_array_equal(tensor.uniform_().to_local(), oracle.rand(42, 12, 16).reshape(2, 6).T)


def test_dtensor_seeding_tracks_dropout_but_not_exponential(gen, twin, mesh):
    tensor = scatter(torch.ones(16), mesh, [Shard(0)]).requires_grad_()
    with mode(gen, "dtensor"):
        F.dropout(tensor).backward(torch.ones_like(tensor))
        noise = torch.empty_like(tensor).exponential_()
    assert_array_equal(tensor.grad.to_local(), 2 * oracle.dropout_mask(42, 8, 0.5, 4, offset=8))
    assert_array_equal(noise.to_local(), twin.set_offset(16).draw(sr.Exponential(), 8).numpy())


@pytest.mark.parametrize(("release", "start", "end"), [("2.14", 0, 4), ("2.16", 24, 48)])
def test_release_2_16_tracks_more_ops(mesh, release, start, end):
    def noise(distribution):
        twin = sr.Generator(42, gpu="a100", torch=release).set_offset(start)
        return twin.fill(distribution, torch.empty(4, 6))

    weights = scatter(torch.linspace(1, 2, 48).view(8, 6), mesh, [Shard(0)])
    for op, expected in [
        (lambda x: x.exponential_(), noise(sr.Exponential())),
        (lambda x: x.geometric_(0.3), noise(sr.Geometric(0.3))),
        (lambda x: x.log_normal_(), noise(sr.LogNormal())),
        (lambda x: x.multinomial(2), (weights.to_local() / noise(sr.Exponential())).topk(2)[1]),
    ]:
        gen = sr.Generator(42, gpu="a100", torch=release)
        with mode(gen, "dtensor"):
            result = op(weights.clone())
        assert result.placements == (Shard(0),)
        assert torch.equal(result.to_local(), expected)
        assert gen.get_offset() == end


def test_dtensor_seeding_tracks_bernoulli(gen, mesh):
    p = scatter(torch.linspace(0, 1, 48).view(6, 8), mesh, [Shard(1)])
    with mode(gen, "dtensor"):
        flips = torch.bernoulli(p)
    assert_array_equal(flips.to_local(), oracle.flips(42, p.to_local().numpy(), offset=24))
    assert gen.get_offset() == 48


def test_a_shard_of_bernoulli_needs_no_memory_for_the_whole(gen):
    # The whole has 2^34 elements, and rank 0 of 2^20 holds the first 2^14.
    p = torch.linspace(0, 1, 2**14)
    shard = sr.Shard((2**34,), (2**20,), [Shard(0)], 0)
    draw = gen.draw(sr.TensorBernoulli(), (2**34,), dtype="float32").shard(shard)
    assert_array_equal(draw.numpy(p), oracle.flips(42, p.numpy()))


def test_single_device_bernoulli_allocates_only_its_shard(gen, mesh):
    whole = torch.linspace(0, 1, 6000).view(60, 100)
    p = scatter(whole, mesh, [Shard(1)])
    with mode(gen, "single-device"), torch.profiler.profile(profile_memory=True) as profile:
        flips = torch.bernoulli(p)
    expected = torch.from_numpy(oracle.flips(42, whole.numpy())).to(p.dtype)
    assert torch.equal(flips.to_local(), scatter(expected, mesh, [Shard(1)]).to_local())
    assert max(event.cpu_memory_usage for event in profile.events()) == p.to_local().nbytes


def test_single_device_multinomial_gives_the_ranks_rows(gen, twin, mesh):
    weights = torch.linspace(1, 2, 42).view(7, 6)
    with mode(gen, "single-device"):
        samples = scatter(weights, mesh, [Shard(0)]).multinomial(3)
        with pytest.raises(RuntimeError, match="element < 0"):
            scatter(-weights, mesh, [Shard(0)]).multinomial(3)
    assert_array_equal(samples.to_local(), twin.multinomial(weights, 3)[4:])
    assert gen.get_offset() == twin.get_offset()


def test_truncation_that_cannot_hear_from_the_other_ranks(gen, mesh):
    weight = scatter(torch.empty(16), mesh, [Shard(0)])
    with mode(gen, "dtensor"):
        with pytest.raises(NotImplementedError, match="fake process group"):
            nn.init.trunc_normal_(weight, a=-3, b=3)
        nn.init.trunc_normal_(weight, std=0.02)  # nothing can fall out of bounds
    assert gen.get_offset() == 16


def test_a_generator_of_ones_own_takes_the_modes_seeding(gen, mesh):
    weight, own = scatter(torch.empty(16), mesh, [Shard(0)]), sr.torch.Generator(7, gpu="a100")
    with pytest.raises(ValueError, match="seeding: expected"):
        weight.uniform_(generator=own)
    with mode(gen, "single-device"):
        assert_array_equal(weight.uniform_(generator=own).to_local(), oracle.rand(7, 16)[8:])


@pytest.mark.parametrize(
    "view",
    [lambda w: w[1], lambda w: w[1].data, lambda w: w.data[1:3].T, lambda w: w[1].to_local()[2:]],
)
@pytest.mark.parametrize("write", [torch.Tensor.normal_, torch.Tensor.zero_])
def test_a_write_to_a_gathered_copy_raises(gen, mesh, view, write):
    experts = scatter(torch.zeros(4, 6), mesh, [Shard(0)])
    with mode(gen, "single-device"), pytest.raises(RuntimeError, match="gathered copy"):
        write(view(experts))
    assert gen.get_offset() == 0


def test_dtensors_own_factories_and_seeding(gen, mesh):
    with mode(gen, "single-device"):
        manual_seed(7, mesh)
        uniform = dt.rand(16, device_mesh=mesh, placements=[Shard(0)], requires_grad=True)
        normal = dt.randn(16, device_mesh=mesh, placements=[Shard(0)], dtype=torch.float64)
    assert_array_equal(uniform.detach().to_local(), oracle.rand(7, 16)[8:])
    twin = sr.Generator(7, gpu="a100").set_offset(4)
    assert_array_equal(normal.to_local(), twin.randn(16, dtype="float64")[8:])
    assert uniform.is_leaf
    assert uniform.requires_grad


@pytest.mark.filterwarnings("error")
def test_drawing_into_a_true_view_is_silent(gen, mesh):
    experts = scatter(torch.zeros(4, 6), mesh, [Shard(1)])
    with mode(gen, "single-device"):
        experts[1].uniform_()
    assert_array_equal(experts.to_local()[1], oracle.rand(42, 6)[3:])


@pytest.mark.parametrize(("seeding", "offset"), [("single-device", 4), ("dtensor", 0)])
def test_a_rank_outside_the_mesh(gen, seeding, offset):
    with as_rank(2, (3,)):
        tensor = dt.empty(8, device_mesh=DeviceMesh("cpu", [0, 1]), placements=[Shard(0)])
        with mode(gen, seeding):
            tensor.uniform_()
    assert gen.get_offset() == offset


@pytest.mark.filterwarnings("ignore:DTensor random operators")
def test_a_meta_dtensor_advances_only_on_request(gen, mesh):
    tensor = scatter(torch.empty(16, device="meta"), mesh, [Shard(0)])
    for advance, offset in [(False, 0), (True, 16)]:
        with mode(gen, "dtensor", advance_on_meta=advance):
            tensor.normal_()
        assert gen.get_offset() == offset


def test_what_a_dtensor_refuses(gen, mesh):
    tensor = scatter(torch.ones(4, 4), mesh, [Shard(0)])
    with mode(gen), pytest.raises(ValueError, match="seeding: expected"):
        tensor.uniform_()
    with pytest.raises(TypeError, match="got a DTensor"):
        gen.fill(sr.Uniform(), tensor)
    with mode(gen, "single-device"):
        with pytest.raises(ValueError, match="generator: expected none"):
            tensor.normal_(generator=torch.Generator())
        with pytest.raises(ValueError, match="Partial"):
            dt.DTensor.from_local(torch.ones(4), mesh, [Partial()]).uniform_()
        with pytest.raises(NotImplementedError, match="bernoulli_"):
            tensor.bernoulli_(tensor)
        with pytest.raises(NotImplementedError, match="attention dropout of DTensors"):
            F.scaled_dot_product_attention(tensor, tensor, tensor, dropout_p=0.5)
        with pytest.raises(NotImplementedError, match="aten::normal"):
            torch.normal(tensor)
    assert gen.get_offset() == 0
