"""Whatever is listed here stays for good. Only ever add to it."""

import importlib.metadata
import inspect

import numpy as np
import torch

import shardrand as sr

NAMES = {
    sr: """AttentionMask Bernoulli Binomial Bits Cauchy Draw DropoutMask Exponential Generator
        Geometric HostGenerator LogNormal Match Normal Overlap Poisson RReluNoise RandInt Random
        Shard StandardGamma TensorBernoulli Uniform fill gpus identify keys multinomial overlaps
        torch triton""",
    sr.keys: "bits draw fold_in key multinomial normal randint split uniform",
    sr.triton: "rand rand4x randint randint4x randn randn4x",
    sr.torch: "Generator mode on_gpu ops pause record replay",
    sr.torch.ops: "dropout multinomial rand randint randn",
    sr.torch.Generator: """clone_state get_offset get_state graphsafe_get_state graphsafe_set_state
        initial_seed manual_seed philox_state seed set_offset set_state""",
    sr.Generator: """bernoulli draw fill from_checkpoint get_offset get_state gpu initial_seed
        manual_seed math multinomial rand randint randn randperm set_offset set_state torch""",
    sr.HostGenerator: """cpu draw fill from_checkpoint get_state initial_seed manual_seed rand
        randint randn randperm set_state torch""",
    sr.Draw: "dtype fill increment inferred numpy shape shard strides tolerance",
    sr.Shard: "end_increment global_offset local_shape start_increment",
}


def test_nothing_else_is_public():
    for owner, names in NAMES.items():
        is_submodule = inspect.ismodule(owner) and owner is not sr
        offered = owner.__all__ if is_submodule else dir(owner)
        assert sorted(name for name in offered if name[0] != "_") == names.split()


def test_distributions_keep_pytorchs_parameters():
    required = inspect.Parameter.empty
    for distribution, defaults in {
        sr.Uniform: {"low": 0, "high": 1},
        sr.Normal: {"mean": 0, "std": 1},
        sr.LogNormal: {"mean": 1, "std": 2},
        sr.Exponential: {"lambd": 1},
        sr.Cauchy: {"median": 0, "sigma": 1},
        sr.Geometric: {"p": required},
        sr.Bernoulli: {"p": 0.5},
        sr.RandInt: {"low": required, "high": required},
        sr.Random: {},
        sr.DropoutMask: {"p": 0.5, "input_address": 0},
        sr.AttentionMask: {"p": required, "kernel": required},
        sr.Bits: {},
        sr.RReluNoise: {"lower": 1 / 8, "upper": 1 / 3},
    }.items():
        parameters = inspect.signature(distribution).parameters.values()
        assert [(one.name, one.default) for one in parameters] == list(defaults.items())


def test_every_function_and_keyword():
    assert sr.__version__ == importlib.metadata.version("shardrand")
    assert "a100" in sr.gpus()
    gen = sr.Generator(seed=1, gpu="a100", torch="2.14", math="gpu")
    assert (gen.gpu, gen.torch, gen.math) == ("nvidia:108:2048", "2.14", "gpu")
    gen.set_state(state=gen.manual_seed(seed=2).set_offset(offset=8).get_state())
    assert (gen.initial_seed(), gen.get_offset()) == (2, 8)
    arrays = [
        gen.rand(2, dtype="float16"),
        gen.randn(2, dtype="float16"),
        gen.randint(low=0, high=5, size=(2,), dtype="float16"),
        gen.randperm(n=2, dtype="float16"),
        gen.fill(distribution=sr.Normal(), out=np.empty(2, "float16"), threads=1, stream=None),
    ]

    shard = sr.Shard(shape=(4,), mesh=(2,), placements=("S0",), rank=1)
    assert (shard.shape, shard.mesh, shard.placements, shard.rank) == ((4,), (2,), ("S0",), 1)
    assert (shard.local_shape, shard.global_offset) == ((2,), (2,))
    assert (shard.start_increment, shard.end_increment) == (4, 4)
    found = sr.overlaps(shape=4, mesh=2, placements="S0", gpu="t4", torch="2.14", dtype="float32")
    assert found == [sr.Overlap(rank=1, same_op_rank=None, later_op_rank=0, ops_later=1)]

    draw = gen.draw(
        distribution=sr.Normal(), shape=shard, dtype="float16", strides=(1,), seeding="dtensor"
    )
    assert isinstance(draw, sr.Draw)
    assert (draw.shape, draw.dtype, draw.strides, draw.increment) == ((2,), "float16", (1,), 4)

    key = sr.keys.fold_in(key=sr.keys.split(key=sr.keys.key(seed=0), num=3)[0], data=1)
    keyed = sr.keys.draw(key=key, distribution=sr.Uniform(), shape=4, dtype="float16")
    arrays += [
        draw.fill(out=np.empty(2, "float16"), threads=1, stream=None),
        keyed.shard(shard=shard)[:].numpy(threads=1),
        sr.keys.uniform(key, 2, low=0, high=1, dtype="float16"),
        sr.keys.normal(key, 2, mean=0, std=1, dtype="float16"),
    ]
    with sr.torch.mode(generator=gen, seeding="dtensor", advance_on_meta=True), sr.torch.pause():
        arrays.append(torch.rand(2, dtype=torch.float16).numpy())
    assert {(array.shape, array.dtype.name) for array in arrays} == {((2,), "float16")}
