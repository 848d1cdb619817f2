"""`shardrand.torch.ops`. The mode stands in for PyTorch's eager CUDA kernels."""

import functools
import io
from contextlib import nullcontext

import h100
import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.autograd import forward_ad
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

import shardrand as sr
from shardrand.torch import _releases, mode, ops, record, replay
from shardrand.torch._library import planning

A100 = {"gpu": "a100", "torch": "2.14"}
SEED, OFFSET = 2**64 - 5, 2**63 + 2**34 - 4
SHARD = sr.Shard((8, 6), (2, 2), ["S0", "S1"], 3)


def state(seed=SEED, offset=OFFSET, device="cpu"):
    return [torch.tensor([x], dtype=torch.uint64).long().to(device) for x in (seed, offset)]


def eager(call, seed=SEED, offset=OFFSET, **profile):
    """What PyTorch's own op gives on the GPU, and the next offset."""
    generator = sr.Generator(seed, **A100 | profile).set_offset(offset)
    with mode(generator):
        result = call()
    return result, state(seed, generator.get_offset())[1]


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def ramp(*shape, dtype=torch.float32):
    return (torch.arange(torch.Size(shape).numel()) % 251 / 8 + 1).to(dtype).view(shape)


def test_values_are_those_of_a_real_gpu():
    start, profile = state(h100.SEED, 0), {"gpu": "h100-sxm", "torch": "2.14"}
    for name, (values, offset) in {
        "rand": ops.rand((1000,), *start, **profile),
        "rand float64": ops.rand((1000,), *start, dtype=torch.float64, **profile),
        "randn float16": ops.randn((1000,), *start, dtype=torch.float16, **profile),
        "randint": ops.randint(3, 9, (200,), *start, **profile),
    }.items():
        assert (h100.sha256(values.numpy()), offset.tolist()) == (h100.HASHES[name], [4])
    x = ((torch.arange(1024) % 251 - 125) / 8).half()
    y, mask = (ops.dropout(one, 0.3, *start, **profile)[0] for one in (x, torch.ones_like(x)))
    assert h100.sha256(y.numpy(), mask.bool().numpy()) == h100.HASHES["dropout 1024"]
    assert start[1].item() == 0


@pytest.mark.parametrize("offset", [0, 2**34 - 4, 2**63 - 4, 2**64 - 16])
def test_seeds_and_offsets_have_64_bits(offset):
    values, following = ops.rand((10**6,), *state(SEED, offset), **A100)
    assert_array_equal(values, oracle.rand(SEED, 10**6, offset))
    assert following.item() % 2**64 == offset + 8


@pytest.mark.parametrize("shape", [(), (0, 3), (5, 7)])
@pytest.mark.parametrize(
    ("name", "bounds", "dtype"),
    [
        ("rand", (), torch.bfloat16),
        ("randn", (), torch.complex64),
        ("randn", (), None),
        ("randint", (7,), torch.uint8),
        ("randint", (-(2**62), 2**62), None),
    ],
)
def test_factories_are_pytorchs(name, bounds, dtype, shape):
    expected = eager(lambda: getattr(torch, name)(*bounds, shape, dtype=dtype))
    seed, offset = state()
    op = functools.partial(getattr(ops, name), *bounds, shape, dtype=dtype, **A100)
    assert_same(op(seed, offset), expected)
    assert_same(op(seed, offset=offset), expected)
    assert_same(op(seed=seed, offset=offset), expected)


def test_the_state_may_be_any_view_of_one_element():
    zero = torch.tensor([[1, 0]])[:, 1:]
    values, offset = ops.rand(3, zero[0, 0], zero, **A100)
    assert_array_equal(values, oracle.rand(0, 3))
    assert offset.tolist() == [[4]]


@pytest.mark.parametrize("seeding", ["single-device", "dtensor"])
def test_a_rank_gets_its_part(seeding):
    def part(distribution):
        generator = sr.Generator(SEED, **A100).set_offset(OFFSET)
        values = generator.draw(distribution, SHARD, seeding=seeding).numpy()
        return torch.from_numpy(values), state(SEED, generator.get_offset())[1]

    options = {"shard": SHARD, "seeding": seeding, **A100}
    assert_same(ops.randn((8, 6), *state(), **options), part(sr.Normal()))
    mask, offset = part(sr.DropoutMask(0.5))
    assert_same(ops.dropout(torch.ones(3, 4).T, 0.5, *state(), **options), (2.0 * mask, offset))


LAYOUTS = {
    "dense": lambda x: x[:48].view(6, 8),
    "transposed": lambda x: x[:48].view(8, 6).T,
    "half-aligned": lambda x: x[2:50].view(6, 8),
    "misaligned": lambda x: x[1:49].view(8, 6).T,
    "gaps": lambda x: x.view(6, 16)[:, :8],
    "expanded": lambda x: x[:8].expand(6, 8),
    "scalar": lambda x: x[3],
    "empty": lambda x: x[:0].view(3, 0),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("p", [0, 0.1, 0.7, 1])
def test_dropout_and_its_gradient_are_pytorchs(layout, dtype, p):
    x = LAYOUTS[layout](ramp(96, dtype=dtype)).requires_grad_()
    expected = eager(lambda: F.dropout(x, p))
    y, offset = ops.dropout(x, p, *state(), **A100)
    assert_same((y, offset), expected)
    assert_same(ops.dropout(x.detach(), p, *state(), **A100), expected)
    incoming = ramp(*x.shape, dtype=dtype)
    assert_same(*(torch.autograd.grad(one, x, incoming) for one in (y, expected[0])))


def test_dropout_saves_no_mask_and_lets_the_offset_be_overwritten():
    x, (seed, offset), saved = torch.ones(48, requires_grad=True), state(), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        y, following = ops.dropout(x, 0.5, seed, offset, **A100)
    assert [tensor.numel() for tensor in saved] == [1, 1]
    offset.copy_(following)
    y.sum().backward()
    assert_array_equal(x.grad, 2 * oracle.dropout_mask(SEED, 48, 0.5, 4, OFFSET))


@pytest.mark.filterwarnings("ignore:.*jit.script")
def test_a_tangent_is_refused_rather_than_lost():
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        ops.dropout(forward_ad.make_dual(ramp(4), ramp(4)), 0.5, *state(), **A100)


def test_dropout_has_a_second_derivative():
    x = ramp(3, 4, dtype=torch.float64).requires_grad_()
    assert torch.autograd.gradgradcheck(lambda x: ops.dropout(x, 0.3, *state(), **A100)[0] ** 2, x)


@pytest.mark.parametrize("release", ["2.14", "2.16"])
@pytest.mark.parametrize("weights", [ramp(3, 900), ramp(900, 3, dtype=torch.bfloat16).T])
def test_each_row_is_sampled_as_by_a_call_of_its_own(weights, release):
    starts = [(SEED, OFFSET), (1, 0), (1, 4)]
    pairs = torch.stack([torch.cat(state(*start)) for start in starts])
    samples, offsets = ops.multinomial(weights, 20, *pairs.T, gpu="a100", torch=release)
    for row, start in enumerate(starts):
        expected = eager(functools.partial(weights[row].multinomial, 20), *start, torch=release)
        assert_same((samples[row], offsets[row, None]), expected)
        alone = ops.multinomial(weights[row], 20, *state(*start), gpu="a100", torch=release)
        assert_same(alone, expected)
    assert pairs[1].tolist() == [1, 0]
    none = ops.multinomial(weights[:0], 2, *pairs[:0].T, **A100)
    assert [tensor.shape for tensor in none] == [(0, 2), (0,)]


@pytest.mark.parametrize(("op", "argument"), [(ops.dropout, 0.5), (ops.multinomial, 3)])
def test_dtype_casts_the_input(op, argument):
    cast = op(ramp(64), argument, *state(), dtype=torch.float64, **A100)
    assert_same(cast, op(ramp(64).double(), argument, *state(), **A100))


def step(x, seed, offset):
    """Every op. Its own arithmetic is exact, so a compiler cannot change a bit of that."""
    noise, offset = ops.randn(x.shape, seed, offset, **A100)
    levels, offset = ops.randint(1, x.shape[0], x.shape, seed, offset, dtype=x.dtype, **A100)
    y, offset = ops.dropout((2 * x).T, 0.1, seed, offset, **A100)
    z, offset = ops.dropout((4 * x).flatten()[1:-3], 0.5, seed, offset, **A100)
    part, offset = ops.rand((8, 6), seed, offset, shard=SHARD, seeding="single-device", **A100)
    rows = torch.arange(x.shape[0], device=x.device)
    samples, offsets = ops.multinomial(levels, 2, seed + rows, offset.expand_as(rows), **A100)
    return y, z, noise, part, samples, offsets


def with_gradients(function, rows):
    x = ramp(rows, 8).requires_grad_()
    results = function(x, *state())
    return results, torch.autograd.grad(results[:2], x, [one.detach() for one in results[:2]])


def test_inductor_gives_eagers_bits_for_any_shape_from_one_graph():
    compiled = torch.compile(step, fullgraph=True, dynamic=True)
    assert_same(with_gradients(compiled, 5), with_gradients(step, 5))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(with_gradients(compiled, 11), with_gradients(step, 11))


def drop_a_part(x, skipped, seed, offset):
    return ops.dropout(x[skipped : skipped + 64] if skipped else x, 0.5, seed, offset, **A100)[0]


def from_start(function, start, skipped):
    x = ramp(96)[start : start + 72].requires_grad_()
    y = function(x, skipped, *state())
    return y, torch.autograd.grad(y, x, y.detach() + 1)


@pytest.mark.parametrize(("skipped", "alike", "other"), [(0, (0, 4, 8), 1), (1, (0, 2), 7)])
def test_dropout_compiled_for_a_whole_argument_refuses_another_mask(skipped, alike, other):
    torch.compiler.reset()
    compiled = torch.compile(drop_a_part, backend="aot_eager", fullgraph=True)
    for start in alike:
        assert_same(from_start(compiled, start, skipped), from_start(drop_a_part, start, skipped))
    with pytest.raises(ValueError, match=f"got storage offset {other + skipped}; pass in a clone"):
        from_start(compiled, other, skipped)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("skipped", [0, 1])
def test_dropout_compiled_for_a_slice_follows_every_alignment(skipped, dynamic):
    torch.compiler.reset()
    compiled = torch.compile(drop_a_part, fullgraph=True, dynamic=dynamic)
    # The cache could hold the graph of an aligned argument.
    with torch._functorch.config.patch(enable_autograd_cache=False):
        for start in 2, 3, 4, 7, 8, 1, 0:
            assert_same(*(from_start(one, start, skipped) for one in (compiled, drop_a_part)))


class Step(torch.nn.Module):
    def forward(self, x, seed, offset):
        return step(x, seed, offset)


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_gives_eagers_bits(strict):
    shapes = {0: torch.export.Dim("rows", min=2)}, None, None
    file = io.BytesIO()
    arguments = ramp(5, 8), *state(1, 0)
    program = torch.export.export(Step(), arguments, dynamic_shapes=shapes, strict=strict)
    torch.export.save(program, file)
    assert_same(with_gradients(torch.export.load(file).module(), 7), with_gradients(step, 7))


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpointing_needs_no_saved_generator(use_reentrant):
    def gradient(wrap):
        x = ramp(5, 8).requires_grad_()
        y, z, *_ = wrap(step, x, *state())
        (y.square().sum() + z.square().sum()).backward()
        return x.grad

    recomputed = functools.partial(
        checkpoint, use_reentrant=use_reentrant, preserve_rng_state=False
    )
    assert_same(gradient(recomputed), gradient(lambda function, *inputs: function(*inputs)))


def test_the_meta_device_gives_shapes_strides_and_dtypes():
    x = ramp(5, 8).to("meta").requires_grad_()
    results = step(x, *state(device="meta"))
    for meta, real in zip(results, step(ramp(5, 8), *state()), strict=True):
        assert meta.is_meta
        assert (meta.shape, meta.stride(), meta.dtype) == (real.shape, real.stride(), real.dtype)
    assert torch.autograd.grad(results[0].sum(), x)[0].shape == x.shape


PROFILE, SHARDED = ("a100", "2.14"), ([8, 6], [2, 2], "S0,S1", 3, "dtensor")
X = ramp(3, 4).T.requires_grad_()
CALLS = {
    "rand": ([8, 6], *state(), torch.float16, *PROFILE, *SHARDED),
    "randn": ([2, 3], *state(), torch.float32, *PROFILE),
    "randint": (3, 9, [2, 3], *state(), torch.int64, *PROFILE),
    "dropout": (X, 0.5, *state(), *PROFILE),
    "dropout_forward": (X, 0.5, *state(), [1, 4], 0, None, *PROFILE, *SHARDED),
    "dropout_backward": (X, 0.5, *state(), [3, 1], 2, None, *PROFILE),
    "multinomial": (X, 2, torch.arange(4), torch.zeros(4, 1, dtype=torch.int64), *PROFILE),
}


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(name):
    torch.library.opcheck(getattr(torch.ops.shardrand, name).default, CALLS[name])


@pytest.mark.parametrize("grad_mode", [nullcontext, torch.inference_mode])
def test_the_mode_a_replay_and_a_recording_leave_the_ops_alone(gen, tmp_path, grad_mode):
    expected, trace = step(ramp(5, 8), *state()), tmp_path / "trace.jsonl"
    with grad_mode():
        for context in mode(gen), record(trace):
            with context:
                assert_same(step(ramp(5, 8), *state()), expected)
        with replay("t4", "2.14") as stream:
            results = step(ramp(5, 8).cuda(), *state(device="cuda"))
            assert all(result.is_cuda for result in results)
            assert_same([result.cpu() for result in results], expected)
    assert (gen.get_offset(), stream.get_offset(), trace.read_text()) == (0, 0, "")


def test_compiled_ops_and_their_gradients_run_in_a_replay():
    with replay("t4", "2.14"):
        x = torch.ones(48, device="cuda", requires_grad=True)
        y, _ = torch.compile(ops.dropout)(x, 0.5, *state(device="cuda"), **A100)
        y.sum().backward()
        assert x.grad.is_cuda
        assert_array_equal(x.grad.cpu(), 2 * oracle.dropout_mask(SEED, 48, 0.5, 4, OFFSET))


def test_an_op_on_which_the_default_and_the_installed_release_disagree(monkeypatch):
    monkeypatch.setattr(_releases, "INSTALLED", "2.16")
    planning.plan.cache_clear()
    with pytest.raises(ValueError, match=r'name one, as in torch="2\.16"'):
        ops.multinomial(ramp(9), 1, *state(), gpu="l4")
    with pytest.raises(ValueError, match=r'name one, as in torch="2\.16"'):
        ops.dropout(ramp(1024).half(), 0.5, *state(), gpu="l4")
    assert_array_equal(ops.rand((3,), *state(), gpu="a100")[0], oracle.rand(SEED, 3, OFFSET))


OPS = {
    "randn": lambda like, *state, **options: ops.randn(like.shape, *state, **options),
    "dropout": lambda like, *state, **options: ops.dropout(like, 0.5, *state, **options),
    "multinomial": lambda like, *state, **options: ops.multinomial(like, 1, *state, **options),
}


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("name", OPS)
def test_a_bad_state_or_profile_is_named(name, device):
    op, (seed, offset) = functools.partial(OPS[name], ramp(4).to(device)), state(device=device)
    elsewhere = state(device="meta" if device == "cpu" else "cpu")[1]
    for arguments, options, message in [
        ((seed.int(), offset), {}, "seed: expected an int64 tensor, got torch.int32"),
        ((seed, offset.double()), {}, "offset: expected an int64 tensor, got torch.float64"),
        ((seed, elsewhere), {}, f"offset: expected a tensor on {device}, got one on "),
        ((seed.expand(2), offset), {}, r"seed: expected one element, got the shape \(2,\)"),
        ((seed, offset[:0]), {}, "offset: expected one element"),
        ((seed, offset), {"gpu": "abacus"}, "gpu: "),
        ((seed, offset), {"torch": "1.0"}, "torch: "),
        ((seed, offset), {"dtype": torch.int32}, "dtype: expected a floating"),
    ]:
        with pytest.raises(ValueError, match=message):
            op(*arguments, **A100 | options)
    with pytest.raises(RuntimeError, match="'Tensor' for argument 'seed'"):
        op(42, offset, **A100)


@pytest.mark.parametrize("name", OPS)
@pytest.mark.parametrize(("offset", "message"), [(6, "multiple of 4"), (2**64 - 4, "offset: ")])
def test_an_offset_that_the_host_can_see_is_checked(name, offset, message):
    with pytest.raises(ValueError, match=message):
        OPS[name](ramp(4), *state(1, offset), **A100)


PART = {"shard": SHARD, "seeding": "dtensor"}


@pytest.mark.parametrize(
    ("op", "arguments", "options", "message"),
    [
        (ops.rand, [(-1,)], {}, "shape: "),
        (ops.rand, [(4, 3)], PART, r"shape: expected the shard's whole \(8, 6\)"),
        (ops.rand, [(8, 6)], {"shard": SHARD}, "seeding: expected one of"),
        (ops.rand, [(8, 6)], {"seeding": "dtensor"}, "seeding: expected a Shard"),
        (ops.randint, [5, 5, (2,)], {}, "low: "),
        (ops.dropout, [ramp(4), 1.5], {}, "p: expected a probability"),
        (ops.dropout, [ramp(4), float("nan")], {}, "p: expected a probability"),
        (ops.dropout, [ramp(8, 6), 0.5], PART, r"input: expected the shard's local \(4, 3\)"),
        (ops.multinomial, [ramp(2, 3), 1], {}, "seed: expected an element for each of 2 rows"),
        (ops.multinomial, [ramp(1, 1, 3), 1], {}, "1 or 2 dim"),
        (ops.multinomial, [ramp(3), 4], {}, "n_sample > prob_dist"),
        (ops.multinomial, [ramp(3), -1], {}, "n_sample <= 0"),
        (ops.multinomial, [-ramp(3), 1], {}, "element < 0"),
    ],
)
def test_bad_arguments_are_named(op, arguments, options, message):
    with pytest.raises(ValueError, match=message):
        op(*arguments, *state(), **A100, **options)
