"""`shardrand.torch.Generator`, given as `generator=`."""

import copy
import gc
import pickle
import sys

import h100
import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn
from torch.utils.data import DataLoader

import shardrand as sr
from shardrand.torch import Generator, mode


@pytest.fixture
def own():
    return Generator(42, gpu="a100", torch="2.14")


def test_values_are_those_of_a_real_gpu():
    own = Generator(h100.SEED, gpu="h100-sxm")
    assert h100.sha256(torch.randn(1000, generator=own).numpy()) == h100.HASHES["randn"]


WEIGHTS = torch.linspace(0.1, 0.9, 12).view(3, 4)


@pytest.mark.parametrize(
    "op",
    [
        lambda g: torch.rand(5, generator=g),
        lambda g: torch.randn(5, generator=g, out=torch.empty(0, dtype=torch.bfloat16)),
        lambda g: torch.randn_like(WEIGHTS.T, generator=g),
        lambda g: torch.randint(3, 9, (5,), generator=g),
        lambda g: torch.randperm(9, generator=g),
        lambda g: torch.normal(WEIGHTS, 2.0, generator=g),
        lambda g: torch.bernoulli(WEIGHTS, generator=g),
        lambda g: torch.multinomial(WEIGHTS, 2, generator=g),
        lambda g: torch.empty(9).bernoulli_(0.3, generator=g),
        lambda g: torch.empty(9).exponential_(generator=g),
        lambda g: nn.init.kaiming_uniform_(nn.Parameter(torch.empty(4, 4)), generator=g),
        lambda g: nn.init.trunc_normal_(torch.empty(99), generator=g),
        lambda g: nn.init.orthogonal_(torch.empty(4, 4), generator=g),
    ],
)
def test_each_op_draws_as_in_the_mode(own, gen, op):
    with mode(gen):
        expected = op(None)
    host = torch.get_rng_state()
    assert torch.equal(op(own), expected)
    assert own.get_offset() == gen.get_offset() > 0
    assert torch.equal(torch.get_rng_state(), host)


def test_an_op_that_is_not_reproduced_raises(own):
    with pytest.raises(NotImplementedError, match="_fused_dropout"):
        torch._fused_dropout(WEIGHTS, 0.5, own)


def test_a_data_loader_takes_it(own):
    assert sorted(DataLoader(range(9), None, shuffle=True, generator=own)) == list(range(9))
    assert own.get_offset() > 0


@pytest.mark.parametrize("where", ["all", "gpu"])
def test_it_keeps_its_own_stream_in_a_mode(gen, where):
    with mode(gen, where=where):
        assert_array_equal(torch.rand(3, generator=Generator(7, gpu="a100")), oracle.rand(7, 3))
    assert gen.get_offset() == 0


def test_a_mode_takes_it(own):
    with mode(own):
        torch.rand(3)
    assert_array_equal(torch.rand(3, generator=own), oracle.rand(42, 3, 4))


def test_it_has_the_methods_of_pytorchs(own):
    assert {name for name in dir(torch.Generator) if name[0] != "_"} <= set(dir(own))
    assert own.device == torch.device("cpu")
    assert Generator(1, gpu="t4", device="cuda:1").device == torch.device("cuda", 1)
    assert own.manual_seed(7).set_offset(8) is own
    state = own.get_state()
    assert state.view(torch.int64).tolist() == [7, 8]
    assert [part.tolist() for part in own.philox_state(5)] == [[7], [8], [0]]
    assert own.get_offset() == 16
    assert own.seed() == own.initial_seed() != 7
    assert_array_equal(torch.rand(3, generator=own.set_state(state)), oracle.rand(7, 3, 8))
    with pytest.raises(TypeError, match="state: expected"):
        own.graphsafe_set_state(torch.Generator())


@pytest.mark.parametrize(
    "duplicate",
    [Generator.clone_state, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))],
)
def test_a_duplicate_moves_alone(own, duplicate):
    other = duplicate(own.set_offset(8))
    assert_array_equal(torch.rand(3, generator=other), oracle.rand(42, 3, 8))
    assert own.get_offset() == 8


def test_pytorch_is_left_as_it_was_found():
    gc.collect()
    before = dict(vars(nn.init))
    own = Generator(0, gpu="a100")
    assert vars(nn.init) != before
    del own
    assert vars(nn.init) == before


def test_following_the_installed_release(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.12.0a0+git1234567")
    assert sr.Generator(0, gpu="a100", torch="installed").torch == "2.12"
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match="needs PyTorch"):
        sr.Generator(0, gpu="a100", torch="installed")


def test_a_mode_follows_its_generator_to_another_state(own):
    with mode(own):
        own.graphsafe_set_state(own.clone_state())
        torch.rand(1)
    assert own.get_offset() == 4
