"""With `where="gpu"`, the host and the GPU each have their own stream."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn
from torch.cuda import _lazy_call, get_rng_state, manual_seed, set_rng_state
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

import shardrand as sr
from shardrand.torch import mode, on_gpu, pause

without_a_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="it is about having none")


def gpu_rand(n, where="gpu"):
    with on_gpu() if where == "gpu" else nullcontext():
        return torch.rand(n)


def host_program():
    torch.manual_seed(7)
    x = torch.ones(1, 1, 4, 8)
    return (
        nn.Linear(4, 4).weight,
        nn.init.trunc_normal_(torch.empty(9)),
        torch.randint(100, (8,)),
        F.dropout(x),
        F.scaled_dot_product_attention(x, x, x, dropout_p=0.5),
        torch.poisson(x),
    )


def test_cpu_tensors_keep_pytorchs_generator():
    expected = host_program()
    gen = sr.Generator(42, gpu="a100", torch="installed")
    with mode(gen, where="gpu"):
        torch.testing.assert_close(host_program(), expected, rtol=0, atol=0)
        host = torch.get_rng_state()
        assert_array_equal(gpu_rand(3), oracle.rand(7, 3))
        assert torch.equal(torch.get_rng_state(), host)
    assert gen.get_offset() == 4


def test_a_published_program_that_draws_on_both_sides(gen):
    """The sum is from a real run, in pytorch/pytorch#143431; a GPU adds in another order."""
    with mode(gen, where="gpu"):
        torch.manual_seed(54321)
        with on_gpu():
            latents = torch.randn(2, 12, 16, 32, 32)
        torch.rand(2, 12)
        chosen = torch.rand(2, 12).argsort()[:, :3]
    assert latents[[[0], [1]], chosen].sum().item() == pytest.approx(300.4904, abs=1e-3)


def test_the_innermost_mark_and_mode_decide(gen, twin):
    with on_gpu(), mode(gen, where="gpu"):
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))
        with pause():
            torch.rand(3)
            assert_array_equal(gpu_rand(3), oracle.rand(42, 3, 4))
            torch.rand(3)
        assert_array_equal(torch.rand(3), oracle.rand(42, 3, 8))
    with mode(twin):
        with mode(gen, where="gpu"):
            torch.randn_like(torch.rand(3))
        assert (gen.get_offset(), twin.get_offset()) == (12, 0)
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))


def test_a_mark_that_the_mode_would_ignore_raises(gen):
    with mode(gen), pytest.raises(ValueError, match='expected "gpu"'), on_gpu():
        pass
    with on_gpu(), pytest.raises(ValueError, match='expected "gpu"'), mode(gen):
        pass


@pytest.mark.parametrize("op", [F.dropout, lambda x: x.multinomial(1)])
def test_a_model_that_nobody_marked_raises_on_leaving(gen, op):
    with pytest.raises(RuntimeError, match="the GPU never drew"), mode(gen, where="gpu"):
        op(torch.ones(3))
    with mode(gen, where="gpu"), pause():
        op(torch.ones(3))


class NoisyRows(torch.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return index + torch.rand(())


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize(("where", "mark"), [("all", nullcontext), ("gpu", on_gpu)])
def test_a_data_loader_is_the_hosts(gen, where, mark, workers):
    def epoch():
        torch.manual_seed(7)
        return torch.cat(list(DataLoader(NoisyRows(), 2, shuffle=True, num_workers=workers)))

    with mode(gen, where=where), mark():
        actual = epoch()
    assert torch.equal(actual, epoch())
    assert gen.get_offset() == 0


def test_another_threads_draw_raises_only_on_the_gpus_side(gen):
    with mode(gen, where="gpu"), ThreadPoolExecutor(1) as other:
        other.submit(torch.rand, 3).result()
        gpu_rand(3)
        with pytest.raises(RuntimeError, match="another thread"), on_gpu():
            other.submit(torch.rand, 3).result()


@without_a_gpu
def test_a_second_device_raises(gen):
    with mode(gen, where="gpu"):
        state = torch.cuda.get_rng_state(2)
        torch.manual_seed(7)
        torch.cuda.set_rng_state_all(torch.cuda.get_rng_state_all())
        with pytest.raises(ValueError, match=r"expected cuda:2.*got cuda:1"):
            torch.cuda.set_rng_state(state, "cuda:1")
        with pytest.raises(ValueError, match=r"expected cuda:2.*got cuda:0"):
            torch.cuda.default_generators[0]
    assert gen.initial_seed() == 7


def test_a_seed_in_a_pause_reaches_both(gen):
    torch.manual_seed(7)
    expected = torch.rand(3)
    with mode(gen, where="gpu"):
        with pause():
            torch.manual_seed(7)
        assert torch.equal(torch.rand(3), expected)
        assert_array_equal(gpu_rand(3), oracle.rand(7, 3))
        torch.cuda.manual_seed(8)
        assert (torch.initial_seed(), torch.cuda.initial_seed()) == (7, 8)


def test_the_hosts_state_crosses_the_modes_edge_both_ways(gen):
    outside = torch.get_rng_state()
    first, second = torch.rand(3), torch.rand(3)
    with mode(gen, where="gpu"), on_gpu():
        torch.rand(3)
        torch.set_rng_state(outside)
        with pause():
            assert torch.equal(torch.rand(3), first)
        inside = torch.get_rng_state()
        assert_array_equal(torch.rand(3), oracle.rand(42, 3, 4))
    torch.manual_seed(0)
    torch.set_rng_state(inside)
    assert torch.equal(torch.rand(3), second)


@pytest.mark.parametrize(("devices", "offset"), [([], 4), ([0], 0), (None, 0)])
def test_forking_restores_the_devices_that_it_names(gen, devices, offset):
    with mode(gen, where="gpu"):
        with torch.random.fork_rng(devices):
            host = torch.rand(3)
            gpu_rand(3)
        assert torch.equal(torch.rand(3), host)
    assert gen.get_offset() == offset


@pytest.mark.parametrize("where", ["all", "gpu"])
def test_the_states_of_all_gpus(gen, where):
    with mode(gen, where=where):
        states = torch.cuda.get_rng_state_all()
        assert (states[0].dtype, states[0].shape) == (torch.uint8, (16,))
        gpu_rand(3, where)
        torch.cuda.set_rng_state_all(states)
        assert_array_equal(gpu_rand(3, where), oracle.rand(42, 3))


@without_a_gpu
def test_states_of_gpus_that_differ_are_refused(gen):
    states = [sr.torch.Generator(seed, gpu="a100").get_state() for seed in (1, 2)]
    with mode(gen), pytest.raises(ValueError, match="got 2 that differ"):
        torch.cuda.set_rng_state_all(states)
    assert gen.initial_seed() == 42


def test_functions_that_were_imported_earlier_follow_too(gen):
    with mode(gen, where="gpu"):
        manual_seed(7)
        state = get_rng_state()
        gpu_rand(3)
        set_rng_state(state, "cuda:3")
        assert_array_equal(gpu_rand(3), oracle.rand(7, 3))
        torch.cuda.set_rng_state(sr.Generator(8, gpu="a100").get_state())
        assert_array_equal(gpu_rand(3), oracle.rand(8, 3))


@pytest.mark.parametrize("where", ["all", "gpu"])
def test_a_tracker_that_goes_through_the_default_generators(gen, where):
    """As Megatron's does."""

    def switch_to(state):
        _lazy_call(
            lambda: torch.cuda.default_generators[torch.cuda.current_device()].set_state(state)
        )

    with mode(gen, where=where):
        common = torch.cuda.get_rng_state()
        switch_to(sr.torch.Generator(7, gpu="a100").get_state())
        assert_array_equal(gpu_rand(3, where), oracle.rand(7, 3))
        switch_to(common)
        assert_array_equal(gpu_rand(3, where), oracle.rand(42, 3))

        default = torch.cuda.default_generators[0]
        shared, other = default.graphsafe_get_state(), default.clone_state().manual_seed(8)
        default.graphsafe_set_state(other)
        assert_array_equal(gpu_rand(3, where), oracle.rand(8, 3))
        default.graphsafe_set_state(shared)
        assert_array_equal(gpu_rand(3, where), oracle.rand(42, 3, 4))
    assert (gen.get_offset(), other.get_offset()) == (8, 4)


@without_a_gpu
def test_no_device_is_faked(gen):
    ran = []
    with mode(gen, where="gpu"), on_gpu():
        assert (torch.cuda.is_available(), torch.cuda.device_count()) == (False, 0)
        _lazy_call(lambda: ran.append(True))
    assert not ran


def test_generators_that_cuda_starts_with_in_the_mode_outlive_it(gen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "default_generators", ())
    started = (torch.Generator(),)
    with mode(gen):
        torch.cuda.default_generators = started
        assert torch.cuda.default_generators[0].initial_seed() == 42
    assert torch.cuda.default_generators is started


def test_a_seed_that_waited_for_cuda_to_start_leaves_the_generator_alone(gen, monkeypatch):
    """PyTorch queues a seed until the first op on a GPU, which here comes inside the mode."""
    pytorchs = torch.Generator()
    for owner, name, value in [
        (torch._C, "_cuda_getDeviceCount", lambda: 1),
        (torch._C, "_cuda_init", lambda: None),
        (torch.cuda, "_cudart", object()),
        (torch.cuda, "_initialized", False),
        (torch.cuda, "_queued_calls", []),
        (torch.cuda, "default_generators", (pytorchs,)),
        (torch.cuda.random, "device_count", lambda: 1),
    ]:
        monkeypatch.setattr(owner, name, value, raising=False)
    torch.manual_seed(7)
    with mode(gen):
        torch.cuda.init()
    assert (gen.initial_seed(), pytorchs.initial_seed()) == (42, 7)


def two_sided(x):
    scale = torch.rand(64)
    with on_gpu():
        x = F.dropout(x * scale) ** 2
    return x * torch.rand(64)


@pytest.mark.parametrize("reentrant", [True, False])
@pytest.mark.parametrize("backward_side", [on_gpu, pause, torch.enable_grad])
@pytest.mark.parametrize("forward_side", [on_gpu, torch.enable_grad])
def test_checkpointing_recomputes_both_streams(gen, reentrant, forward_side, backward_side):
    def run(call):
        x = torch.linspace(1, 2, 64).requires_grad_()
        with mode(gen, where="gpu"):
            torch.manual_seed(7)
            with forward_side():
                loss = call(two_sided, call(two_sided, x)).sum()
            with backward_side():
                loss.backward()
                return x.grad, torch.rand(3), gpu_rand(3)

    expected = run(lambda f, x: f(x))
    actual = run(lambda f, x: checkpoint(f, x, use_reentrant=reentrant))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
    assert expected[0].any()


class OwnCheckpoint(torch.autograd.Function):
    """`saved` has the modules whose states it restores: `torch`, `torch.cuda`, both or none."""

    @staticmethod
    def forward(context, function, x, saved):
        states = [(module, module.get_rng_state()) for module in saved]
        context.saved = function, x.detach().requires_grad_(), states
        return function(x)

    @staticmethod
    def backward(context, gradient):
        function, x, states = context.saved
        for module, state in states:
            module.set_rng_state(state)
        with torch.enable_grad():
            return None, *torch.autograd.grad(function(x), x, gradient), None


own_checkpoint = OwnCheckpoint.apply


@pytest.mark.parametrize("backward_side", [on_gpu, pause, nullcontext])
@pytest.mark.parametrize("saved", [[torch], [torch.cuda], [torch, torch.cuda]])
def test_a_programs_own_checkpoint_recomputes_on_its_side(gen, saved, backward_side):
    x = torch.ones(64, requires_grad=True)
    with mode(gen, where="gpu"):
        with on_gpu():
            loss = own_checkpoint(F.dropout, x, saved).sum()
        with backward_side():
            loss.backward()
        torch.rand(3)
    assert_array_equal(x.grad, 2 * oracle.dropout_mask(42, 64, 0.5, 4))
    assert gen.get_offset() == 4


def test_a_programs_own_checkpoint_of_both_sides(gen):
    def gradient(call):
        x = torch.ones(64, requires_grad=True)
        with mode(gen, where="gpu"):
            torch.manual_seed(7)
            loss = call(two_sided, x, [torch]).sum()
            with on_gpu():
                return torch.autograd.grad(loss, x)[0]

    assert torch.equal(gradient(own_checkpoint), gradient(lambda f, x, _: f(x)))


@pytest.mark.parametrize(("where", "mark"), [("all", nullcontext), ("gpu", on_gpu)])
def test_a_checkpoint_that_rewinds_nothing_raises(gen, where, mark):
    x = torch.ones(64, requires_grad=True)
    with mode(gen, where=where), mark():
        first, second = (own_checkpoint(F.dropout, x, []).sum() for _ in range(2))
        with pytest.raises(RuntimeError, match="draws new values"):
            first.backward()
    with mode(gen, where=where), pytest.raises(RuntimeError, match="draws new values"):
        second.backward()


@pytest.mark.parametrize(
    "call",
    [
        *(lambda x, s=s: own_checkpoint(F.dropout, x, s) for s in ([], [torch], [torch.cuda])),
        *(lambda x, r=r: checkpoint(F.dropout, x, use_reentrant=r) for r in (True, False)),
    ],
)
def test_a_checkpoint_that_crosses_the_modes_edge_raises(gen, call):
    x = torch.ones(64, requires_grad=True)
    from_outside = checkpoint(F.dropout, x, use_reentrant=False).sum()
    with mode(gen, where="gpu"), on_gpu():
        from_inside = call(x).sum()
        with pytest.raises(RuntimeError, match="cannot tell on which side"):
            from_outside.backward()
    with pytest.raises(RuntimeError, match="both the checkpoint and its backward"):
        from_inside.backward()
    assert torch.rand(3).shape == (3,)  # Nothing stays behind to refuse it.


def test_cudas_autocast_casts_on_the_gpus_side(gen):
    layer, x = nn.Linear(64, 64), torch.ones(1, 64)

    def block(x):
        return F.dropout(layer(x))

    with mode(gen, where="gpu"), torch.autocast("cuda", torch.bfloat16):
        assert layer(x).dtype == torch.float32
        with on_gpu():
            y = checkpoint(block, x, use_reentrant=False)
            assert (y.dtype, y.softmax(-1).dtype) == (torch.bfloat16, torch.float32)
    with mode(gen, where="gpu"):
        y.sum().backward()
    mask = sr.Generator(42, gpu="a100").draw(sr.DropoutMask(0.5), 64, dtype="bfloat16").numpy()
    assert_array_equal(y[0] != 0, mask)
    assert_array_equal(layer.bias.grad, 2 * mask)
    assert (mask != oracle.dropout_mask(42, 64, 0.5, 4)).any()


@without_a_gpu
@pytest.mark.filterwarnings("ignore:.*Disabling autocast")
def test_an_autocast_that_turned_itself_off_before_the_mode_raises(gen):
    x, made_earlier = torch.ones(8), torch.autocast("cuda")
    with mode(gen), made_earlier:
        F.dropout(x.half())
        with torch.autocast("cuda", enabled=False):
            F.dropout(x)
        with pytest.raises(RuntimeError, match="turned itself off"):
            F.dropout(x)
    with made_earlier, mode(gen), pytest.raises(RuntimeError, match="turned itself off"):
        F.dropout(x)


def test_sparse_initialisation_picks_its_zeros_on_the_host(gen):
    with mode(gen, where="gpu"), on_gpu():
        torch.manual_seed(1)
        weight = nn.init.sparse_(torch.empty(10, 1), 0.3)
    zeros = torch.randperm(10, generator=torch.Generator().manual_seed(1))[:3]
    assert (weight == 0).nonzero()[:, 0].tolist() == sorted(zeros.tolist())
    assert gen.get_offset() == 4
