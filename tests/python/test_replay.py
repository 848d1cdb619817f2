"""A program that says "cuda" runs on the CPU, and each of its draws comes from the right side."""

import copy
import io
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn
from torch._higher_order_ops import scan
from torch._subclasses import FakeTensorMode
from torch.nn import functional as F
from torch.nn.utils import rnn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

import shardrand as sr
from shardrand.torch import mode, pause, replay


@pytest.fixture
def a100():
    with replay("a100", "installed") as generator:
        torch.manual_seed(42)
        yield generator


def host():
    return torch.ones(2, 2)


def gpu():
    return host().cuda()


def saved(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, **options)


def inside(context, make):
    with context:
        return make()


def by_default(device, make):
    torch.set_default_device(device)
    try:
        return make()
    finally:
        torch.set_default_device(None)


def on_a_thread(make):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(make).result()


def gradient(leaf, function):
    return torch.autograd.grad(function(leaf.requires_grad_()).sum(), leaf)[0]


def packed():
    return rnn.pack_padded_sequence(gpu(), [2, 1])


ON_THE_GPU = {
    "cuda()": gpu,
    "cuda(0)": lambda: host().cuda(0, non_blocking=True),
    "to": lambda: host().to("cuda"),
    "to an index": lambda: host().to(0),
    "to a device and a dtype": lambda: host().to(torch.device("cuda", 0), torch.float64),
    "to a keyword": lambda: host().to(device="cuda:0", non_blocking=True),
    "to a tensor": lambda: host().to(gpu()),
    "to another's device": lambda: host().to(gpu().device),
    "to a dtype": lambda: gpu().half(),
    "type_as": lambda: host().type_as(gpu()),
    "type": lambda: host().type("torch.cuda.FloatTensor"),
    "type of a class": lambda: host().type(torch.cuda.HalfTensor),
    "factory": lambda: torch.zeros(2, device="cuda"),
    "factory of an index": lambda: torch.zeros(2, device=torch.cuda.current_device()),
    "tensor": lambda: torch.tensor([1.0], device="cuda", requires_grad=True),
    "as_tensor": lambda: torch.as_tensor(host().numpy(), device="cuda"),
    "like": lambda: torch.ones_like(gpu()),
    "like, moved": lambda: torch.ones_like(host(), device="cuda"),
    "new_tensor": lambda: gpu().new_tensor([1.0]),
    "new": lambda: gpu().new(3),
    "new_zeros": lambda: gpu().new_zeros(3),
    "with a device": lambda: inside(torch.device("cuda"), host),
    "default device": lambda: by_default("cuda", host),
    "the default's name": lambda: host().to(by_default("cuda", torch.get_default_device)),
    "arithmetic": lambda: torch.tensor(2.0) * gpu() + 1,
    "a list": lambda: torch.cat([gpu(), gpu()]),
    "several results": lambda: gpu().sort().values,
    "keywords": lambda: torch.neg(input=gpu()),
    "view": lambda: gpu().T[0].data,
    "index": lambda: gpu()[torch.tensor([0])],
    "copy_": lambda: gpu().copy_(host()),
    "deepcopy": lambda: copy.deepcopy(gpu()),
    "pickle": lambda: pickle.loads(pickle.dumps(gpu())),
    "module": lambda: nn.Linear(2, 2, device="meta").to_empty(device="cuda").weight,
    "module.cuda": lambda: nn.BatchNorm1d(2).cuda().running_mean,
    "module.to": lambda: copy.deepcopy(nn.LayerNorm(2).to(0)).weight,
    "load": lambda: saved(gpu()),
    "map_location": lambda: saved(host(), map_location="cuda"),
    "map_location of a device": lambda: saved(host(), map_location=torch.device("cuda", 0)),
    "map_location of a dict": lambda: saved(host(), map_location={"cpu": "cuda:0"}),
    "map_location of a function": lambda: saved(host(), map_location=lambda s, _: s.cuda(0)),
    "gradient": lambda: gradient(gpu(), lambda x: x[0] * 2),
    "gradient through the host": lambda: gradient(gpu(), lambda x: x.cpu() * 2),
    "thread": lambda: on_a_thread(gpu),
    "inference": lambda: inside(torch.inference_mode(), lambda: gpu().T.reshape(4).double()),
    "sparse": lambda: gpu().to_sparse().to_dense(),
    "vmap": lambda: torch.vmap(lambda x: x.to(x.device) * 2)(gpu()),
    "lazy module": lambda: nn.LazyBatchNorm1d().cuda()(gpu()),
    "DataParallel": lambda: nn.DataParallel(nn.LayerNorm(2))(host()),
    "packed data": lambda: packed().data,
}
ON_THE_HOST = {
    "factory": host,
    "cpu()": lambda: gpu().cpu(),
    "to": lambda: gpu().to("cpu"),
    "to a tensor": lambda: gpu().to(host()),
    "type": lambda: gpu().type(torch.FloatTensor),
    "like, moved": lambda: torch.ones_like(gpu(), device="cpu"),
    "copy_": lambda: host().copy_(gpu()),
    "the source of a move": lambda: [x := host(), x.cuda()][0],
    "a scalar operand": lambda: [x := torch.tensor(2.0), x.expand_as(gpu()) * gpu()][0],
    "inside a default": lambda: by_default("cuda", lambda: torch.ones(2, device="cpu")),
    "from_numpy": lambda: torch.from_numpy(host().numpy()),
    "map_location": lambda: saved(gpu(), map_location="cpu"),
    "gradient through the GPU": lambda: gradient(host(), lambda x: x.cuda() * 2),
    "a size from the GPU": lambda: torch.ones(gpu().sum().long()),
    "a normal of that size": lambda: torch.normal(0, 1, (0, gpu().sum().long())),
    "a scalar's gradient": lambda: (
        [x := host().sum().requires_grad_(), (x * gpu()).sum().backward()][0].grad
    ),
    "pinned": lambda: host().pin_memory(),
    "pinned factory": lambda: torch.ones(2, pin_memory=True),
    "packed lengths": lambda: rnn.pad_packed_sequence(packed())[1],
}


def noise_like(tensor):
    return torch.empty(3, device=tensor.device).uniform_(), tensor.new_empty(3).float().uniform_()


@pytest.mark.parametrize("name", ON_THE_GPU)
def test_a_tensor_on_the_gpu(a100, name):
    tensor = ON_THE_GPU[name]()
    assert (tensor.device, tensor.is_cuda, tensor.get_device()) == (torch.device("cuda:0"), True, 0)
    assert_array_equal(
        torch.cat(noise_like(tensor)).cpu(), [*oracle.rand(42, 3), *oracle.rand(42, 3, 4)]
    )


@pytest.mark.parametrize("name", ON_THE_HOST)
def test_a_tensor_on_the_host(a100, name):
    tensor = ON_THE_HOST[name]()
    assert (tensor.device, tensor.is_cuda, tensor.is_cpu) == (torch.device("cpu"), False, True)
    expected = torch.rand(6, generator=torch.Generator().manual_seed(42))
    assert torch.equal(torch.cat(noise_like(tensor)), expected)
    assert a100.get_offset() == 0


def test_a_move_copies(a100):
    x = host()
    y = x.cuda()
    y.add_(1).cpu().add_(1)
    assert (x.sum(), y.sum()) == (4, 8)
    assert y.cuda() is y.to("cuda") is y


def test_a_published_program_that_draws_on_both_sides(a100):
    """The sum is from a real run, in pytorch/pytorch#143431; a GPU adds in another order."""
    torch.manual_seed(54321)
    latents = torch.randn(2, 12, 16, 32, 32, device="cuda")
    torch.rand(2, 12)
    chosen = torch.rand(2, 12).argsort()[:, :3]
    assert latents[[[0], [1]], chosen].sum().item() == pytest.approx(300.4904, abs=1e-3)


@pytest.mark.parametrize(
    "op",
    [
        lambda x: F.dropout(x),
        lambda x: F.dropout2d(x[None, :, :, None]),
        lambda x: F.gumbel_softmax(x),
        lambda x: F.fractional_max_pool2d(x[None] * torch.arange(8, device=x.device), 2, 3),
        lambda x: F.scaled_dot_product_attention(*[x[None, None]] * 3, dropout_p=0.5),
        lambda x: nn.MultiheadAttention(8, 2, 0.5, device=x.device)(x, x, x)[0],
        lambda x: torch.normal(x, 2.0),
        lambda x: torch.normal(0.0, 2.0, (3,), device=x.device),
        lambda x: torch.rand(8, 8, out=x),
        lambda x: torch.randperm(9, device=x.device),
        lambda x: torch.randint_like(x, 99),
        lambda x: torch.bernoulli(x / 2),
        lambda x: torch.distributions.Categorical(x).sample(),
        lambda x: torch.distributions.Normal(x, 1).rsample(),
        lambda x: nn.init.trunc_normal_(x),
        lambda x: nn.init.orthogonal_(x),
    ],
)
@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
def test_an_op_draws_as_in_the_mode(gen, op, grad_mode):
    with mode(gen), grad_mode():
        expected = op(torch.ones(8, 8))
    with replay("a100", "2.14") as generator, grad_mode():
        torch.manual_seed(42)
        actual = op(torch.ones(8, 8, device="cuda"))
        assert actual.is_cuda
    assert torch.equal(actual, expected)
    assert generator.get_offset() == gen.get_offset() > 0


def test_an_op_in_place_draws_on_the_side_that_it_writes(a100):
    assert not host().bernoulli_(gpu() / 2).is_cuda
    assert a100.get_offset() == 0


def test_generators(a100):
    own = torch.Generator(device="cuda")
    assert isinstance(own, torch.Generator | None)
    assert isinstance(torch.Generator(), torch.Generator)
    assert isinstance(pickle.loads(pickle.dumps(torch.Generator())), torch.Generator)
    assert (own.device.type, own.initial_seed()) == ("cuda", torch.Generator().initial_seed())
    noise = torch.rand(3, device="cuda", generator=own.manual_seed(7))
    assert_array_equal(noise.cpu(), oracle.rand(7, 3))
    assert torch.multinomial(noise, 1, generator=own).is_cuda
    assert (own.get_offset(), a100.get_offset()) == (8, 0)
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        torch.rand(3, device="cuda", generator=torch.Generator())


def test_seeds_and_states(a100):
    states = torch.get_rng_state(), torch.cuda.get_rng_state_all()
    with torch.random.fork_rng():
        torch.cuda.manual_seed(7)
        assert_array_equal(torch.rand(3, device="cuda").cpu(), oracle.rand(7, 3))
    first = torch.rand(3), torch.rand(3, device="cuda").cpu()
    torch.set_rng_state(states[0])
    torch.cuda.set_rng_state_all(states[1])
    assert torch.equal(torch.rand(3), first[0])
    assert_array_equal(first[1], oracle.rand(42, 3))
    assert (len(states[0]), a100.get_offset()) == (5056, 0)


def test_what_scripts_ask_of_the_device(a100):
    cuda = torch.cuda
    assert (cuda.is_available(), cuda.device_count(), cuda.current_device()) == (True, 1, 0)
    assert torch.accelerator.current_accelerator(check_available=True).type == "cuda"
    assert (cuda.get_device_name(), cuda.get_device_capability(0)) == ("NVIDIA A100", (8, 0))
    properties = cuda.get_device_properties("cuda")
    assert (properties.multi_processor_count, properties.major) == (108, 8)
    assert cuda.is_bf16_supported(including_emulation=False)
    with cuda.device(0):
        cuda.set_device("cuda:0")
        cuda.synchronize()
        cuda.reset_peak_memory_stats()
    assert cuda.max_memory_allocated() == cuda.memory_stats()["allocated_bytes.all.peak"] == 0
    assert cuda.mem_get_info()[1] == properties.total_memory > 0


@pytest.mark.parametrize("name", ["Stream", "Event", "CUDAGraph", "utilization", "current_stream"])
def test_any_other_call_raises_by_name(a100, name):
    with pytest.raises(NotImplementedError, match=f"torch.cuda.{name}"):
        getattr(torch.cuda, name)()


def test_processes_that_would_leave_the_replay_are_refused(a100):
    with pytest.raises(NotImplementedError, match=r"torch\.multiprocessing\.spawn"):
        torch.multiprocessing.spawn(print)


def test_a_second_device_raises(a100):
    assert host().to("cuda:1").device.index == 1
    with torch.cuda.device(1):
        assert gpu().device.index == torch.cuda.current_device() == 1
    for on_the_current_device in gpu, torch.cuda.get_rng_state, lambda: torch.cuda.manual_seed(1):
        with pytest.raises(ValueError, match=r"expected cuda:1.*got cuda:0"):
            on_the_current_device()


def test_autocast_gives_the_dtypes_that_pytorch_gives_fake_gpu_tensors(monkeypatch):
    def dtypes():
        wide = torch.ones(1, 4, 4, device="cuda")
        narrow = wide.half()
        with torch.autocast("cuda"):
            results = [
                *(wide @ wide, F.linear(wide, wide.squeeze(0))),
                *(narrow.softmax(-1), narrow.sum(), narrow.sum(dtype=torch.half), narrow.exp()),
                *(F.layer_norm(narrow, (4,)), narrow**2, narrow.norm(), F.gelu(narrow)),
                *(
                    narrow.addcmul(narrow, narrow),
                    narrow.addcmul(narrow, wide),
                    F.normalize(narrow),
                ),
                *(F.mse_loss(narrow, narrow), F.interpolate(narrow, 8), F.avg_pool1d(narrow, 2)),
                *(wide.double() @ wide.double(), host() @ host()),
            ]
        with torch.autocast("cpu"):
            return [result.dtype for result in (*results, wide @ wide, host() @ host())]

    with replay("a100", "installed"):
        actual = dtypes()
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    with FakeTensorMode():
        assert actual == dtypes()


def test_a_scaled_step_under_autocast(a100):
    layer = nn.Linear(8, 8).cuda()
    before, scaler = layer.bias.clone(), torch.amp.GradScaler(init_scale=4)
    optimiser = torch.optim.AdamW(layer.parameters(), fused=True)
    with torch.autocast("cuda"):
        loss = layer(torch.ones(8, device="cuda")).sum()
    scaler.scale(loss).backward()
    assert layer.bias.grad.eq(4).all()
    scaler.step(optimiser)
    scaler.update()
    assert layer.bias.lt(before).all()


@pytest.mark.parametrize("saving", [nullcontext, torch.autograd.graph.save_on_cpu])
@pytest.mark.parametrize("reentrant", [True, False])
def test_a_checkpoint_recomputes_both_sides_under_autocast(a100, reentrant, saving):
    layer = nn.Linear(64, 64).cuda()

    def block(x):
        return F.dropout(layer(x)) ** 2 * torch.rand(64).cuda()

    def run(call):
        torch.manual_seed(7)
        x = torch.ones(64, device="cuda", requires_grad=True)
        with torch.autocast("cuda", torch.bfloat16), saving():
            loss = call(block, call(block, x)).sum()
        loss.backward()
        return x.grad, torch.rand(3), a100.get_offset()

    actual = run(lambda f, x: checkpoint(f, x, use_reentrant=reentrant))
    torch.testing.assert_close(actual, run(lambda f, x: f(x)), rtol=0, atol=0)


def test_a_backward_pass_draws_on_its_gradients_side(a100):
    x = torch.ones(3, device="cuda", requires_grad=True)
    y = x * 1
    y.register_hook(torch.rand_like)
    y.sum().backward()
    assert_array_equal(x.grad.cpu(), oracle.rand(42, 3))


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("workers", [0, 1])
def test_a_pinned_loader(workers):
    def epoch(**options):
        torch.manual_seed(7)
        return list(DataLoader(range(8), 2, shuffle=True, num_workers=workers, **options))

    with replay("a100", "installed") as generator:
        batches = epoch(pin_memory=True)
        assert all(batch.is_pinned() for batch in batches)
    assert (torch.cat(batches) == torch.cat(epoch())).all()
    assert generator.get_offset() == 0


def test_threads_share_the_generator(a100):
    assert_array_equal(
        on_a_thread(lambda: on_a_thread(lambda: torch.rand(3, device="cuda"))), oracle.rand(42, 3)
    )
    on_a_thread(lambda: torch.rand(3))
    assert a100.get_offset() == 4


def test_a_thread_from_before_the_replay_cannot_draw_unnoticed():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with pytest.raises(RuntimeError, match="another thread"), replay("a100", "installed"):
            pool.submit(F.dropout, gpu()).result()


@pytest.mark.skipif(torch.cuda.is_available(), reason="it is about having none")
def test_nothing_outlives_the_replay():
    owners = torch, torch.cuda, torch.accelerator, torch.serialization, threading.Thread
    before = [dict(vars(owner)) for owner in owners]
    with ThreadPoolExecutor(1) as pool:
        with replay("a100", "installed"):
            tensor = pool.submit(gpu).result()
        assert pool.submit(lambda: (torch.cuda.is_available(), tensor.is_cuda)).result() == (
            False,
            False,
        )
    assert [dict(vars(owner)) for owner in owners] == before


def test_a_pause_still_marks_the_hosts_draws(a100):
    with pause():
        assert F.dropout(gpu()).is_cuda
    assert a100.get_offset() == 0


def test_a_compiled_draw_raises_on_either_side(a100):
    assert torch.compile(lambda x: x * 2)(gpu()).is_cuda
    for x in host(), gpu():
        with pytest.raises(NotImplementedError, match="fallback_random"):
            torch.compile(lambda x: F.dropout(x))(x)


def test_the_bodies_of_control_flow_know_their_tensors_side(a100):
    def noisy(x):
        return x + torch.rand(3, device=x.device)

    start = torch.tensor(0), torch.zeros(3, device="cuda")
    _, total = torch.while_loop(lambda i, x: i < 1, lambda i, x: (i + 1, noisy(x)), start)
    total = torch.cond(torch.tensor(True), noisy, torch.neg, (total,))
    assert_array_equal(total.cpu(), oracle.rand(42, 3) + oracle.rand(42, 3, 4))
    with pytest.raises(NotImplementedError, match="cannot tell whose draw"):
        scan(lambda carry, x: (noisy(carry), x.clone()), total, gpu())


def test_a_replay_and_a_mode_do_not_nest(a100, gen):
    with pytest.raises(RuntimeError, match="outside a replay"), mode(gen):
        pass
    with pytest.raises(RuntimeError, match="outside any mode"), replay("t4"):
        pass


@pytest.mark.parametrize("name", ["h100-sxm", "rtx-4090-laptop", "mi300x", "NVIDIA A100-SXM4-80GB"])
def test_the_devices_name_names_the_same_gpu(name):
    with replay(name, "installed") as generator:
        assert sr.Generator(0, gpu=torch.cuda.get_device_name()).gpu == generator.gpu
