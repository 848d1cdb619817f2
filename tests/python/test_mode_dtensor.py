"""One process plays each rank in turn, which works because a fill needs no communication."""

import math
from contextlib import contextmanager

import oracle
import pytest
import torch
import torch.distributed as dist
from numpy.testing import assert_array_equal
from torch.distributed import tensor as dt
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import Partial, Replicate, Shard
from torch.distributed.tensor._random import OffsetBasedRNGTracker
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


@pytest.mark.parametrize(("shape", "mesh_shape", "placements", "rank"), RANKS)
def test_dtensor_seeding_uses_the_offsets_of_pytorchs_tracker(
    gen, shape, mesh_shape, placements, rank
):
    with as_rank(rank, mesh_shape) as mesh:
        tensor = scatter(torch.zeros(shape), mesh, placements)
        tracker = object.__new__(OffsetBasedRNGTracker)  # its constructor refuses a CPU mesh
        start, end = tracker._compute_rng_offsets(tensor._spec)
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
        with pytest.raises(NotImplementedError, match="multinomial"):
            torch.multinomial(tensor, 1)
        with pytest.raises(NotImplementedError, match="aten::normal"):
            torch.normal(tensor)
        for factory in (dt.rand, dt.randn):
            with pytest.raises(NotImplementedError, match=factory.__name__):
                factory(4, device_mesh=mesh)
    assert gen.get_offset() == 0
