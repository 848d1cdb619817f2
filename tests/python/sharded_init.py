"""Under torchrun: every layout of a transformer starts from the weights that one process gets.

The arguments are layouts like 2x1: ranks for FSDP, then for tensor parallelism.
"""

import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Replicate
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn import functional as F

import shardrand

VOCABULARY, WIDTH, HIDDEN, HEAD = 3502, 64, 130, 16  # the embedding outgrows one wave of an A100


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.q, self.k, self.v, self.out = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(4))
        self.up, self.down = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, WIDTH)

    def forward(self, x):
        normed = self.norm(x)
        heads = (
            f(normed).unflatten(-1, (-1, HEAD)).transpose(1, 2) for f in (self.q, self.k, self.v)
        )
        x = x + self.out(F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(x)))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.Sequential(Block(), Block())
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)
        self.head.weight = self.embedding.weight
        self.gain = nn.Parameter(torch.empty(2, 1))  # on three ranks, one has none of it

    def forward(self, tokens):
        return self.head(self.blocks(self.embedding(tokens)) * self.gain.mean())


def init_weights(model):
    nn.init.trunc_normal_(model.embedding.weight, std=0.02, a=-0.04, b=0.04)
    nn.init.trunc_normal_(model.gain, mean=1, a=0.9, b=1.1)
    for block in model.blocks:
        block.norm.reset_parameters()
        nn.init.xavier_uniform_(block.q.weight)
        nn.init.xavier_normal_(block.k.weight)
        nn.init.kaiming_normal_(block.v.weight)
        nn.init.normal_(block.out.weight, std=0.02)
        block.up.reset_parameters()
        block.down.reset_parameters()


PLAN = {
    "embedding": RowwiseParallel(input_layouts=Replicate()),
    "head": ColwiseParallel(output_layouts=Replicate()),
    **{f"blocks.*.{name}": ColwiseParallel() for name in ("q", "k", "v", "up")},
    **{f"blocks.*.{name}": RowwiseParallel() for name in ("out", "down")},
}


def build(dp, tp):
    with torch.device("meta"):
        model = Transformer()
    mesh = init_device_mesh("cpu", (dp, tp), mesh_dim_names=("dp", "tp"))
    if tp > 1:
        parallelize_module(model, mesh["tp"], PLAN)
        model.head.weight = model.embedding.weight  # parallelising untied them
    if dp > 1:
        for module in (*model.blocks, model):
            fully_shard(module, mesh=mesh["dp"])
    model.to_empty(device="cpu")

    generator = shardrand.Generator(42, gpu="a100", torch="2.14")
    with shardrand.torch.mode(generator, seeding="single-device"):
        init_weights(model)
    return model, generator


def check(dp, tp):
    alone, alone_generator = Transformer(), shardrand.Generator(42, gpu="a100", torch="2.14")
    with shardrand.torch.mode(alone_generator):
        init_weights(alone)

    model, generator = build(dp, tp)
    assert generator.get_offset() == alone_generator.get_offset()
    assert model.head.weight is model.embedding.weight
    assert model.head.weight.to_local().numel() < alone.head.weight.numel()
    for name, expected in alone.named_parameters(remove_duplicate=False):
        weight = model.get_parameter(name)
        whole = weight.full_tensor() if isinstance(weight, DTensor) else weight
        assert torch.equal(whole.view(torch.int32), expected.view(torch.int32)), name
    tokens = torch.arange(0, VOCABULARY, 500)[None]
    torch.testing.assert_close(model(tokens), alone(tokens))
    print(f"{dp}x{tp} matches on rank {dist.get_rank()}\n", end="")


if __name__ == "__main__":
    dist.init_process_group("gloo")
    for layout in sys.argv[1:]:
        check(*map(int, layout.split("x")))
    dist.destroy_process_group()
