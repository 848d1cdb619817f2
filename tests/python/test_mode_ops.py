"""Each random op in the mode gives the GPU's values, or raises by name."""

import contextlib
import math

import h100
import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn
from torch.nn import functional as F

import shardrand as sr
from shardrand.torch import mode

aten = torch.ops.aten


@pytest.fixture(params=[contextlib.nullcontext, torch.inference_mode], ids=["grad", "inference"])
def _either_grad_mode(request):
    """Composite ops reach the mode whole under inference_mode, and in pieces otherwise."""
    with request.param():
        yield


pytestmark = pytest.mark.usefixtures("_either_grad_mode")


def drawn(generator, distribution, like):
    return generator.fill(distribution, torch.empty_like(like))


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_stride=True)


ON_AN_H100 = {
    "rand": lambda: torch.rand(1000),
    "rand float64": lambda: torch.rand_like(torch.empty(1000), dtype=torch.float64),
    "rand bfloat16": lambda: torch.rand(1000, dtype=torch.bfloat16).view(torch.int16),
    "uniform": lambda: nn.init.uniform_(torch.empty(1000), -2.5, 7.25),
    "transposed": lambda: torch.empty(8, 5).T.uniform_(-1, 2),
    "randn": lambda: torch.randn(1000),
    "randn float16": lambda: torch.randn(1000, out=torch.empty(0, dtype=torch.float16)),
    "randint": lambda: torch.randint(3, 9, (200,)),
    "random": lambda: torch.empty(1000, dtype=torch.int64).random_(),
    "bernoulli": lambda: torch.empty(1000).bernoulli_(0.3),
    "exponential": lambda: torch.empty(1000, dtype=torch.float64).exponential_(0.7),
    "geometric": lambda: torch.empty(1000).geometric_(0.3),
}


@pytest.mark.parametrize("name", ON_AN_H100)
def test_values_are_those_of_a_real_gpu(name):
    with mode(h100.generator()):
        assert h100.sha256(ON_AN_H100[name]().numpy()) == h100.HASHES[name]


@pytest.mark.parametrize(
    ("n", "dtype", "p"),
    [
        (1000, torch.float32, 0.2),
        (1001, torch.float32, 0.2),
        (1024, torch.float16, 0.3),
        (500, torch.float64, 0.5),
    ],
)
def test_dropout_is_that_of_a_real_gpu(n, dtype, p):
    ramp = ((torch.arange(n) % 251 - 125) / 8).to(dtype)
    with mode(h100.generator()):
        output, mask = torch.native_dropout(ramp, p, True)
    assert h100.sha256(output.numpy(), mask.numpy()) == h100.HASHES[f"dropout {n}"]
    for dropout in (nn.Dropout(p), lambda x: torch.dropout(x, p, train=True)):
        with mode(h100.generator()):
            assert_same(dropout(ramp), output)


ROWS = torch.empty(2, 3, 4, 5)
LAST = ROWS.contiguous(memory_format=torch.channels_last)
LONGS = ROWS.long()


@pytest.mark.parametrize(
    ("op", "distribution", "like"),
    [
        (lambda: torch.rand(ROWS.shape, generator=None), sr.Uniform(), ROWS),
        (lambda: torch.rand(ROWS.shape, out=LAST.clone()), sr.Uniform(), LAST),
        (lambda: torch.rand(ROWS.shape, generator=None, out=LAST.clone()), sr.Uniform(), LAST),
        (lambda: torch.rand_like(LAST), sr.Uniform(), LAST),
        (lambda: torch.rand_like(LAST, memory_format=torch.contiguous_format), sr.Uniform(), ROWS),
        (lambda: torch.randn_like(ROWS, memory_format=torch.channels_last), sr.Normal(), LAST),
        (lambda: torch.randn_like(LAST.to("meta"), device="cpu"), sr.Normal(), LAST),
        (lambda: torch.randn(ROWS.shape, dtype=torch.cfloat), sr.Normal(), ROWS.cfloat()),
        (lambda: torch.normal(2, 3, ROWS.shape), sr.Normal(2, 3), ROWS),
        (lambda: torch.normal(2, 3, ROWS.shape, out=torch.empty(0)), sr.Normal(2, 3), ROWS),
        (lambda: torch.randint(7, ROWS.shape), sr.RandInt(0, 7), LONGS),
        (lambda: torch.randint(-3, 7, ROWS.shape, out=LAST.clone()), sr.RandInt(-3, 7), LAST),
        (lambda: torch.randint_like(LAST, 7), sr.RandInt(0, 7), LAST),
        (lambda: torch.randint_like(LAST, torch.tensor(7)), sr.RandInt(0, 7), LAST),
        (lambda: torch.randint_like(LONGS, 2, 2**40), sr.RandInt(2, 2**40), LONGS),
        (lambda: LONGS.clone().random_(9), sr.RandInt(0, 9), LONGS),
        (lambda: LONGS.clone().random_(-9, None), sr.RandInt(-9, None), LONGS),
        (lambda: LAST.clone().normal_(std=3), sr.Normal(0, 3), LAST),
        (lambda: LAST.clone().uniform_(to=3), sr.Uniform(0, 3), LAST),
        (lambda: LAST.clone().log_normal_(), sr.LogNormal(1, 2), LAST),
        (lambda: LAST.clone().cauchy_(1, 2), sr.Cauchy(1, 2), LAST),
        (lambda: LAST.clone().exponential_(), sr.Exponential(1), LAST),
        (lambda: LAST.clone().bernoulli_(), sr.Bernoulli(0.5), LAST),
        (lambda: torch.bernoulli(ROWS, 0.2), sr.Bernoulli(0.2), ROWS),
        (lambda: aten.uniform(LAST, 1, 2), sr.Uniform(1, 2), LAST),
        (lambda: aten.cauchy.out(ROWS, out=torch.empty(0)), sr.Cauchy(), ROWS),
    ],
)
def test_overloads(gen, twin, op, distribution, like):
    host = torch.get_rng_state()
    with mode(gen):
        assert_same(op(), drawn(twin, distribution, like))
    assert gen.get_offset() == twin.get_offset()
    assert torch.equal(torch.get_rng_state(), host)


def test_normal_with_tensor_parameters(gen, twin):
    mean, std = torch.arange(6.0).reshape(3, 2).T, torch.tensor([0.1, 1.7, 3.0])
    like = torch.empty(2, 3)
    with mode(gen):
        assert_same(torch.normal(mean, 0.3), drawn(twin, sr.Normal(0, 0.3), like) + mean)
        assert_same(torch.normal(mean), drawn(twin, sr.Normal(), like) + mean)
        assert_same(torch.normal(0.3, std), drawn(twin, sr.Normal(), std) * std + 0.3)
        out = torch.empty(0)
        torch.normal(mean, std, out=out)
        assert_same(out, drawn(twin, sr.Normal(), like) * std + mean)
        with pytest.raises(ValueError, match="std: expected"):
            torch.normal(mean, -std)


RAMP = torch.linspace(0, 1, 24).view(4, 6)


@pytest.mark.parametrize(
    "op",
    [
        torch.bernoulli,
        lambda p: torch.bernoulli(p, out=torch.empty(0)),
        lambda p: torch.empty(p.shape, dtype=torch.bool).bernoulli_(p),
        lambda p: torch.distributions.Bernoulli(p).sample(),
    ],
)
def test_bernoulli_of_a_tensor(gen, op):
    with mode(gen):
        assert_array_equal(op(RAMP), oracle.flips(42, RAMP.numpy()))
        assert_array_equal(op(RAMP.T), oracle.flips(42, RAMP.T.numpy(), offset=12))
    assert gen.get_offset() == 24


def test_bernoulli_broadcasts_a_parameter(gen):
    p = RAMP[2].clone().requires_grad_(not torch.is_inference_mode_enabled())
    with mode(gen):
        flips = torch.empty(4, 6).bernoulli_(p)
    assert_array_equal(flips.detach(), oracle.flips(42, RAMP[2].expand(4, 6).numpy()))


@pytest.mark.parametrize("weights", [RAMP, RAMP.T, RAMP[1], RAMP.double()])
def test_multinomial_divides_by_exponential_noise(gen, twin, weights):
    def best(count):
        return (weights / drawn(twin, sr.Exponential(), weights)).topk(count).indices

    with mode(gen):
        assert_array_equal(weights.multinomial(3), best(3), strict=True)
        assert_array_equal(torch.multinomial(weights, 1, True, out=LONGS.new_empty(0)), best(1))
    assert gen.get_offset() == twin.get_offset()


def test_bad_weights_get_pytorchs_error_and_move_nothing(gen):
    with mode(gen), pytest.raises(RuntimeError, match="element < 0"):
        torch.multinomial(-RAMP, 1)
    assert gen.get_offset() == 0


def test_randperm(gen, twin):
    with mode(gen):
        assert_array_equal(torch.randperm(100).numpy(), twin.randperm(100), strict=True)
        assert_array_equal(torch.randperm(9, out=torch.empty(0)), twin.randperm(9))
        assert_array_equal(torch.randperm(9, out=torch.empty(18)[::2]), twin.randperm(9))
        assert torch.randperm(0).shape == (0,)
    assert gen.get_offset() == twin.get_offset()


@pytest.mark.parametrize(
    ("initialise", "distribution"),
    [
        (lambda w: nn.init.normal_(w, 1, 0.02), sr.Normal(1, 0.02)),
        (nn.init.xavier_uniform_, sr.Uniform(-math.sqrt(6 / 32), math.sqrt(6 / 32))),
        (nn.init.xavier_normal_, sr.Normal(0, 0.25)),
        (nn.init.kaiming_uniform_, sr.Uniform(-math.sqrt(6 / 8), math.sqrt(6 / 8))),
        (nn.init.kaiming_normal_, sr.Normal(0, 0.5)),
    ],
)
def test_initialisers(gen, twin, initialise, distribution):
    with mode(gen):
        weight = initialise(nn.Parameter(torch.empty(24, 8)))
    assert_same(weight.data, drawn(twin, distribution, weight))


def test_truncated_normal_redraws_the_whole_tensor(gen, twin):
    with mode(gen):
        weight = nn.init.trunc_normal_(torch.empty(1000))
    expected = twin.randn(1000)
    while (outside := abs(expected) > 2).any():
        expected[outside] = twin.randn(1000)[outside]
    assert_array_equal(weight, expected)
    assert gen.get_offset() == twin.get_offset() > 4


@pytest.mark.parametrize(
    ("view", "width", "memory_order"),
    [
        (lambda x: x[:48].view(6, 8), 4, False),
        (lambda x: x[:48].view(8, 6).T, 4, True),
        (lambda x: x[2:50].view(6, 8), 2, False),
        (lambda x: x[1:49].view(8, 6).T, 1, False),
        (lambda x: x.view(6, 16)[:, :8], 1, False),
        (lambda x: x[:8].expand(6, 8), 1, False),
    ],
    ids=["dense", "transposed", "half-aligned", "misaligned", "gaps", "expanded"],
)
def test_dropout_follows_its_inputs_layout(gen, view, width, memory_order):
    with mode(gen):
        output = F.dropout(view(torch.ones(96)), 0.5)
    mask = oracle.dropout_mask(42, 48, 0.5, width)
    assert_array_equal(output, 2 * (mask.reshape(8, 6).T if memory_order else mask.reshape(6, 8)))


def test_in_place_and_feature_dropout_are_bernoulli_on_a_gpu_too(gen, twin):
    def kept(*shape):
        return drawn(twin, sr.Bernoulli(0.5), torch.empty(shape))

    ones = torch.ones(4, 5, 2, 2)
    with mode(gen):
        assert_same(F.dropout(ones.clone(), inplace=True), 2 * kept(4, 5, 2, 2))
        assert_same(F.dropout2d(ones), 2 * kept(4, 5, 1, 1) * ones)
        assert_same(F.alpha_dropout(ones, training=True) > 0, kept(4, 5, 2, 2).bool())


def test_dropout_inside_multi_head_attention(gen):
    attention, x = nn.MultiheadAttention(4, 1, dropout=0.5), torch.ones(6, 1, 4)
    with mode(gen):
        _, weights = attention(x, x, x)
    assert_array_equal(weights.flatten() > 0, oracle.dropout_mask(42, 36, 0.5, width=4))


HALVES = torch.full((2, 2, 4, 4), 0.5)


@pytest.mark.parametrize(
    ("op", "name"),
    [
        (lambda: F.dropout(torch.nested.nested_tensor([*HALVES], layout=torch.jagged)), "nested"),
        (
            lambda: F.fractional_max_pool2d(
                HALVES.half(), 2, 2, _random_samples=HALVES[..., :2, 0].half()
            ),
            "fractional",
        ),
        (
            lambda: nn.LSTM(4, 4, 2, dropout=0.5, device="meta").to_empty(device="cpu")(HALVES[0]),
            "lstm",
        ),
    ],
)
def test_ops_that_are_not_reproduced_raise_by_name(gen, op, name):
    with mode(gen), pytest.raises(NotImplementedError, match=name):
        op()
    assert gen.get_offset() == 0


@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="this release has no TorchScript")
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_dropout_in_torchscript_is_refused_unless_it_arrives_whole(gen):
    scripted = torch.jit.script(nn.Dropout())
    with mode(gen):
        if torch.is_inference_mode_enabled():
            assert_array_equal(scripted(HALVES).flatten(), oracle.dropout_mask(42, 64, 0.5, 4))
        else:
            with pytest.raises(RuntimeError, match="TorchScript"):
                scripted(HALVES)


LSTM = nn.LSTM(4, 4, 2, dropout=0.5).eval()
ENCODER = nn.TransformerEncoderLayer(4, 2, 8).eval()


@pytest.mark.parametrize(
    "op",
    [
        lambda: F.scaled_dot_product_attention(HALVES, HALVES, HALVES),
        lambda: F.dropout(HALVES, training=False),
        lambda: F.dropout(HALVES, 0.0),
        lambda: F.dropout(HALVES, 1.0),
        lambda: F.dropout(HALVES[:0]),
        lambda: F.dropout2d(HALVES, training=False),
        lambda: torch.native_dropout(HALVES, 0.5, False),
        lambda: torch.native_dropout(HALVES, 1.0, True),
        lambda: F.rrelu(-HALVES),
        lambda: LSTM(HALVES[0]),
        lambda: ENCODER(HALVES[0]),
    ],
)
def test_calls_that_draw_nothing_pass(gen, op):
    with mode(gen):
        inside = op()
    assert_same(inside, op())
    assert gen.get_offset() == 0


def test_stateless_keys_give_the_gpus_values(gen):
    stateless = pytest.importorskip("torch.func._random")
    with mode(gen):
        uniform = stateless.uniform(stateless.key(1), (1000,), low=-0.3, high=0.8)
        normal = stateless.normal(stateless.split(stateless.key(1), 4)[:, None], (4, 99), std=3)
    key = sr.keys.key(1)
    assert_array_equal(uniform, sr.keys.uniform(key, 1000, low=-0.3, high=0.8))
    assert_array_equal(normal, sr.keys.normal(sr.keys.split(key, 4)[:, None], 4, 99, std=3))
    assert gen.get_offset() == 0


@torch.library.custom_op("shardrand_test::noisy", mutates_args=())
def noisy_op(x: torch.Tensor) -> torch.Tensor:
    return F.dropout(x) * torch.rand(64)


LIBRARY = torch.library.Library("shardrand_test", "FRAGMENT")
LIBRARY.define("jitter(Tensor x) -> Tensor", tags=torch.Tag.nondeterministic_seeded)
LIBRARY.impl("jitter", lambda x: x * torch.rand_like(x), "CPU")


def test_custom_ops_run_inside_the_mode(gen):
    ones = torch.ones(64)
    with mode(gen):
        expected = 2 * oracle.dropout_mask(42, 64, 0.5, 4) * oracle.rand(42, 64, 4)
        assert_array_equal(noisy_op(ones), expected)
        assert_array_equal(torch.ops.shardrand_test.jitter(ones), oracle.rand(42, 64, 8))


def _example(op, argument):
    by_name = {"low": 1, "from": 1, "size": [2, 2], "p": 0.5, "dropout_p": 0.5, "dropout": 0.5}
    by_name["num_samples"] = 1
    kind = str(argument.type)
    if kind == "Tensor":
        return torch.tensor(5) if argument.name == "high" else torch.full((2, 2), 0.5)
    if argument.name in by_name or argument.name in ("train", "training"):
        return by_name.get(argument.name, True)
    if argument.has_default_value() or kind.startswith("Optional"):
        return argument.default_value
    return {"int": 4, "float": 0.5}[kind]


def test_no_tagged_op_reaches_the_host_generator(gen):
    """Calls each overload of the installed PyTorch that simple arguments can be made up for."""
    outcomes = {"drew": set(), "refused": set(), "passed": set()}
    for name in torch._C._dispatch_get_all_op_names():
        namespace, _, rest = name.partition("::")
        packet, _, overload = rest.partition(".")
        op = getattr(getattr(aten, packet, None), overload or "default", None)
        if namespace != "aten" or op is None or torch.Tag.nondeterministic_seeded not in op.tags:
            continue
        try:
            arguments = {one.name: _example(op, one) for one in op._schema.arguments}
        except KeyError:
            continue
        if rest == "native_dropout.out":
            arguments["out1"] = arguments["out1"].bool()
        if rest == "multinomial.out":
            arguments["out"] = arguments["out"].long()
        host, offset = torch.get_rng_state(), gen.get_offset()
        try:
            with mode(gen):
                op(**arguments)
            outcomes["drew" if gen.get_offset() > offset else "passed"].add(rest)
        except NotImplementedError:
            outcomes["refused"].add(rest)
        assert torch.equal(torch.get_rng_state(), host), name
    assert outcomes["passed"] == {"_fused_sdp_choice"}
    samplers = ("rand", "normal", "uniform", "cauchy", "exponential", "geometric", "log_normal")
    assert not [name for name in outcomes["refused"] if name.startswith(samplers)]
    assert len(outcomes["drew"]) > 70
