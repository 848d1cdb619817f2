"""Under torchrun on two ranks: what docs/sharded-init.md says PyTorch gets wrong on DTensors."""

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed import tensor as dt
from torch.distributed.device_mesh import init_device_mesh

import shardrand

dist.init_process_group("gloo")
mesh = init_device_mesh("cpu", (2,))


def ones():
    return dt.ones(8, 4, device_mesh=mesh, placements=[dt.Shard(0)])


weight = ones()
weight[2:6].zero_()
assert weight.full_tensor().eq(1).all(), "the slice was a gathered copy"

for factory in (dt.rand, dt.randn):
    with pytest.raises(AssertionError), pytest.warns(UserWarning, match="cpu device mesh"):
        factory(8, 4, device_mesh=mesh)

with shardrand.torch.mode(shardrand.Generator(42, gpu="a100"), "single-device"):
    weight = ones()
    with pytest.raises(RuntimeError, match="gathered copy"):
        weight[2:6].uniform_()

    weight.to_local().uniform_()
    assert torch.equal(*weight.full_tensor().chunk(2)), "both ranks drew the same plain tensor"

    embedding = nn.Embedding(8, 4, padding_idx=1)
    embedding.weight = nn.Parameter(ones())
    with pytest.raises(RuntimeError, match="gathered copy"):
        embedding.reset_parameters()

    with pytest.raises(RuntimeError, match=r"aten\.t_"):
        nn.init.orthogonal_(dt.ones(4, 8, device_mesh=mesh, placements=[dt.Shard(0)]))

# Ranks that have different seeds take rank 0's at their first random op, and only then.
generator = shardrand.Generator(100 + dist.get_rank(), gpu="a100")
with shardrand.torch.mode(generator, "dtensor"):
    ones().uniform_()
    assert generator.initial_seed() == 100
    torch.manual_seed(dist.get_rank())
    ones().uniform_()
    assert generator.initial_seed() == dist.get_rank()

print(f"as documented on rank {dist.get_rank()}\n", end="")
dist.destroy_process_group()
