"""When the mode's generator moves, and when it must not."""

import copy
import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import manual_seed, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

import shardrand as sr
from shardrand.torch import mode, pause
from shardrand.torch._patches.patch import Patches
from shardrand.torch._state import innermost


def test_meta_tensors_draw_nothing(gen, twin):
    with mode(gen):
        with torch.device("meta"):
            deferred = nn.Linear(8, 4)
            F.dropout(torch.poisson(torch.rand(3)))
        assert gen.get_offset() == 0
        deferred.to_empty(device="cpu").reset_parameters()
    with mode(twin):
        assert torch.equal(deferred.weight, nn.Linear(8, 4).weight)


def test_advancing_on_meta_is_an_opt_in(gen, twin):
    def program():
        nn.Linear(1000, 1000)
        F.dropout(torch.randn(1000, 1000, dtype=torch.float64))
        torch.normal(0.0, torch.ones(3))
        torch.randperm(50)
        torch.poisson(torch.ones(3))
        torch.bernoulli(torch.rand(3))
        torch.ones(2, 5).multinomial(2)
        F.scaled_dot_product_attention(*[torch.ones(1, 2, 3, 4)] * 3, dropout_p=0.5)

    with mode(gen, attention="flash", advance_on_meta=True), torch.device("meta"):
        program()
    with mode(twin, attention="flash"):
        program()
    assert gen.get_offset() == twin.get_offset() > 0


def test_a_pause_leaves_draws_to_the_host(gen, twin):
    def host_program():
        torch.manual_seed(7)
        order = torch.cat(list(DataLoader(range(20), batch_size=5, shuffle=True)))
        return order, F.dropout(torch.ones(20)), torch.poisson(torch.ones(20))

    expected = host_program()
    with mode(twin), mode(gen):
        with pause():
            with pause():
                pass
            torch.testing.assert_close(host_program(), expected, rtol=0, atol=0)
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))
    assert (twin.initial_seed(), twin.get_offset()) == (42, 0)


def test_an_explicit_generator_passes_through(gen):
    def program():
        host = torch.Generator().manual_seed(1)
        weight = nn.init.kaiming_uniform_(torch.empty(3, 3), generator=host)
        return torch.randn(5, generator=host), torch.poisson(weight.abs(), host)

    with mode(gen):
        inside = program()
    torch.testing.assert_close(inside, program(), rtol=0, atol=0)
    assert gen.get_offset() == 0


@pytest.mark.parametrize(
    "seed",
    [manual_seed, lambda n: torch.cuda.manual_seed(n), lambda n: torch.cuda.manual_seed_all(n)],
)
def test_seeding_follows(gen, seed):
    with mode(gen):
        torch.rand(3)
        seed(7)
        assert torch.initial_seed() == torch.cuda.initial_seed() == 7
        assert_array_equal(torch.rand(3), oracle.rand(7, 3))
        assert torch.seed() == gen.initial_seed() != 7


def test_saving_and_restoring_follow(gen):
    with mode(gen):
        with torch.random.fork_rng():
            torch.manual_seed(1)
            torch.rand(3)
        state = torch.cuda.get_rng_state()
        assert_array_equal(state, gen.get_state())
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))
        torch.cuda.set_rng_state(state)
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))


def test_forking_also_restores_the_gpu_generators_that_extensions_use(gen, monkeypatch):
    class GpuGenerator(sr.Generator):
        def get_state(self):
            return torch.from_numpy(super().get_state())

    gpus = [GpuGenerator(seed, gpu="t4") for seed in (1, 2)]
    monkeypatch.setattr(torch.cuda, "default_generators", gpus)
    with mode(gen), torch.random.fork_rng(devices=[]):
        gpus[1].rand(3)
    assert [(gpu.initial_seed(), gpu.get_offset()) for gpu in gpus] == [(1, 0), (2, 0)]


def test_dropouts_gradient_uses_the_same_mask(gen):
    x = torch.ones(64, requires_grad=True)
    with mode(gen):
        F.dropout(x, 0.75).sum().backward()
    assert_array_equal(x.grad, 4 * oracle.dropout_mask(42, 64, 0.75, width=4))


def noisy(x):
    return F.dropout(x * torch.randn_like(x), 0.5) ** 2 * F.dropout(x.clone(), inplace=True)


@pytest.mark.parametrize(
    ("reentrant", "backward"),
    [
        (True, lambda loss, x: loss.backward() or x.grad),
        (False, lambda loss, x: loss.backward() or x.grad),
        (False, lambda loss, x: torch.autograd.backward(loss) or x.grad),
        (False, lambda loss, x: torch.autograd.grad(loss, x)[0]),
    ],
)
def test_checkpointing_recomputes_the_same_values(gen, twin, reentrant, backward):
    x, y = (torch.linspace(1, 2, 64).requires_grad_() for _ in range(2))
    with mode(twin):
        (noisy(y) * torch.rand(64)).sum().backward()
    with mode(gen):
        loss = (checkpoint(noisy, x, use_reentrant=reentrant) * torch.rand(64)).sum()
        assert torch.equal(backward(loss, x), y.grad)
    assert gen.get_offset() == twin.get_offset()


@pytest.mark.parametrize("reentrant", [True, False])
def test_a_checkpoint_that_crosses_the_modes_edge_raises(gen, reentrant):
    x = torch.ones(64, requires_grad=True)
    from_outside = checkpoint(noisy, x, use_reentrant=reentrant).sum()
    with mode(gen):
        from_inside = checkpoint(noisy, x, use_reentrant=reentrant).sum()
        with pytest.raises(RuntimeError, match="saved inside"):
            from_outside.backward()
    with pytest.raises(RuntimeError, match="RNG state size"):
        from_inside.backward()


@pytest.mark.parametrize("reentrant", [True, False])
def test_a_mode_inside_a_checkpoint_needs_its_generator_rewound(gen, reentrant):
    def gradient(generator):
        def layer(x):
            with mode(generator()):
                return F.dropout(x)

        x = torch.ones(64, requires_grad=True)
        checkpoint(layer, x, use_reentrant=reentrant).sum().backward()
        return x.grad

    expected = 2 * oracle.dropout_mask(42, 64, 0.5, 4)
    assert_array_equal(gradient(lambda: sr.Generator(42, gpu="a100")), expected)
    assert_array_equal(gradient(lambda: gen.manual_seed(42)), expected)
    with mode(gen.manual_seed(42)):
        assert_array_equal(gradient(lambda: gen), expected)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="enter the mode around"):
            gradient(lambda: gen)
        gen.manual_seed(42)


@pytest.mark.parametrize("reentrant", [True, False])
def test_only_checkpoints_count_for_the_rewinding(gen, reentrant):
    def layer(x, offset=None):
        with mode(gen if offset is None else gen.set_offset(offset)):
            return F.dropout(x) * x

    x = torch.ones(64, requires_grad=True)
    y = sum(checkpoint(layer, x, offset, use_reentrant=reentrant) for offset in (400, 0))
    y.sum().backward()
    assert torch.equal(x.grad, 2 * y)

    y = x * 2
    y.register_hook(lambda gradient: layer(gradient, 800))
    torch.autograd.grad(y.sum(), x, create_graph=True)

    y = checkpoint(layer, x, use_reentrant=reentrant)
    before_evaluation = gen.get_state()
    layer(x)
    gen.set_state(before_evaluation)
    with pytest.raises(RuntimeError, match="enter the mode around"):
        y.sum().backward()


def test_pytorchs_offset_helpers_follow_the_generator(gen):
    with mode(gen):
        torch.cuda._set_rng_state_offset(40)
        assert torch.cuda._get_rng_state_offset() == gen.get_offset() == 40


def test_default_generators_still_act_as_generators(gen):
    torch.manual_seed(3)
    expected = torch.rand(2)
    torch.manual_seed(3)
    with mode(gen):
        assert torch.equal(torch.rand(2, generator=torch.random.default_generator), expected)
        copied = copy.deepcopy(torch.cuda.default_generators[0])
    assert_array_equal(torch.rand(3, generator=copied), oracle.rand(42, 3))
    assert gen.get_offset() == 0


def test_the_mode_belongs_to_one_thread(gen):
    def on_the_host():
        torch.manual_seed(1)
        return torch.rand(3)

    def in_its_own_mode():
        with mode(sr.Generator(0, gpu="a100")):
            return on_the_host()

    expected = on_the_host()
    with (
        ThreadPoolExecutor(1) as other,
        pytest.raises(RuntimeError, match="another thread"),
        mode(gen),
    ):
        assert torch.equal(other.submit(on_the_host).result(), expected)
    with mode(gen), ThreadPoolExecutor(1) as other:
        with pause():
            assert torch.equal(other.submit(on_the_host).result(), expected)
        assert_array_equal(other.submit(in_its_own_mode).result(), oracle.rand(1, 3))
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))
        torch.manual_seed(5)
    assert gen.initial_seed() == 5


def test_the_hosts_generator_may_be_seeded_and_set_directly(gen):
    held = torch.manual_seed(1)
    torch.rand(3)
    state = held.get_state()
    with mode(gen):
        held.manual_seed(2)
        with pause():
            torch.rand(3)
        torch.default_generator.set_state(state)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_fork_while_another_thread_enters_a_mode(gen):
    has_begun = threading.Event()

    def slow_patches():
        has_begun.set()
        time.sleep(0.2)
        return []

    thread = threading.Thread(target=Patches(slow_patches).__enter__)
    thread.start()
    has_begun.wait()
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            with mode(gen):
                torch.rand(3)
        finally:
            os._exit(gen.get_offset())
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4


def test_a_real_gpus_generator_keeps_in_step(gen):
    real = sr.Generator(7, gpu="a100")
    with mode(gen):
        innermost().follow(real)  # as the first draw on a real GPU does
        assert (real.initial_seed(), real.get_offset()) == (42, 0)
        real.rand(3)  # as an extension does
        assert torch.cuda._get_rng_state_offset() == 4
        torch.manual_seed(5)
        assert (real.initial_seed(), real.get_offset()) == (5, 0)
        torch.rand(3)
    assert real.get_offset() == gen.get_offset() == 4


def test_pytorch_is_left_as_it_was_found(gen):
    def attributes():
        owners = torch.random, torch.cuda, torch.cuda.random, torch.autocast, nn.init, torch
        return [dict(vars(owner)) for owner in owners], type(torch.cuda), torch.compile

    with mode(gen):
        pass  # which imports what it needs
    gc.collect()
    before = attributes()
    with pytest.raises(ValueError, match="std"), mode(gen):
        torch.empty(3).normal_(0, -1)
    assert attributes() == before
    torch.rand(3)
    assert gen.get_offset() == 0


def test_bad_arguments(gen):
    with pytest.raises(TypeError, match="generator: expected"), mode(torch.Generator()):
        pass
    with pytest.raises(ValueError, match="'single-device'"), mode(gen, "single_device"):
        pass
    with pytest.raises(ValueError, match="attention: expected"), mode(gen, attention="cudnn"):
        pass
