"""Compiled functions, and the operators that compile themselves."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import oracle
import pytest
import torch
from numpy.testing import assert_array_equal
from torch._prims import rng_prims
from torch.nn import functional as F
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

from shardrand.torch import Generator, mode


def noisy(x):
    return F.dropout(x) * torch.rand(64)


NOISY_ONES = 2 * oracle.dropout_mask(42, 64, 0.5, 4) * oracle.rand(42, 64, 4)


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "eager"},
        {"backend": "aot_eager", "fullgraph": True},
        {"options": {"fallback_random": True}},
    ],
)
def test_a_back_end_that_keeps_the_eager_stream_gets_it(gen, options):
    with mode(gen):
        assert_array_equal(torch.compile(noisy, **options)(torch.ones(64)), NOISY_ONES)


def test_inductors_own_stream_is_refused(gen):
    compiled, ones = torch.compile(noisy), torch.ones(64)
    with mode(gen):
        with pytest.raises(NotImplementedError, match="fallback_random"):
            compiled(ones)
        with torch._inductor.config.patch(fallback_random=True):
            assert_array_equal(compiled(ones), NOISY_ONES)
        gen.manual_seed(42)
        left_out = torch.compiler.disable(noisy)
        assert_array_equal(torch.compile(lambda x: left_out(x + 0))(ones), NOISY_ONES)
        assert_array_equal(torch.rand(3), oracle.rand(42, 3, 8))


def test_the_operators_that_save_and_restore_a_state(gen):
    rand = torch.ops.aten.rand.default
    with mode(gen):
        state, first = rng_prims.run_and_save_rng_state(rand, [3], device="cpu")
        torch.rand(3)
        again = rng_prims.run_with_rng_state(state, rand, [3], device="cpu")
    assert_array_equal(first, oracle.rand(42, 3))
    assert_array_equal(again, first)
    assert gen.get_offset() == 8


def test_other_threads_and_later_calls_still_compile(gen):
    graphs = []

    def compile_and_call(function):
        def record(graph, examples):
            graphs.append(graph)
            return graph

        return torch.compile(function, backend=record, fullgraph=True)(torch.ones(2)).tolist()

    # PyTorch 2.11 crashes if the first thread that compiled has ended.
    assert compile_and_call(lambda x: x + 0) == [1, 1]
    graphs.clear()
    with mode(gen), ThreadPoolExecutor(1) as other:
        assert compile_and_call(lambda x: x + 1) == [2, 2]
        assert not graphs
        assert other.submit(compile_and_call, lambda x: x + 2).result() == [3, 3]
    assert compile_and_call(lambda x: x + 3) == [4, 4]
    assert len(graphs) == 2


def test_a_mode_entered_inside_a_compiled_function(gen):
    @torch.compile(backend="eager")
    def noisy(x):
        with mode(gen):
            return x * torch.rand(3)

    assert_array_equal(noisy(torch.ones(3)), oracle.rand(42, 3))


def test_a_generator_of_ones_own_inside_a_compiled_function():
    own = Generator(42, gpu="a100")
    noisy = torch.compile(lambda x: x * torch.rand(3, generator=own), backend="eager")
    for offset in (0, 4):
        assert_array_equal(noisy(torch.ones(3)), oracle.rand(42, 3, offset))


@pytest.mark.parametrize("taken", [True, False])
def test_cond_runs_and_its_branch_draws(gen, taken):
    weight = torch.full((64,), 3.0, requires_grad=True)
    with mode(gen):
        out = torch.cond(
            torch.tensor(taken),
            lambda x: F.dropout(x * weight),
            lambda x: x * weight,
            (weight + 1,),
        )
        with pytest.raises(NotImplementedError, match="draws again") if taken else nullcontext():
            out.sum().backward()
    kept = 2 * oracle.dropout_mask(42, 64, 0.5, 4) if taken else 1
    assert_array_equal(out.detach(), 12 * kept)
    assert taken or weight.grad.eq(7).all()
    assert gen.get_offset() == 4 * taken


def test_a_loops_body_draws(gen):
    start = torch.tensor(0), torch.zeros(3)
    with mode(gen):
        _, total = torch.while_loop(
            lambda i, x: i < 2, lambda i, x: (i + 1, x + torch.rand(3)), start
        )
    assert_array_equal(total, oracle.rand(42, 3) + oracle.rand(42, 3, 4))


def test_a_loops_body_drops_out(gen):
    start = torch.tensor(0), torch.ones(64)
    with mode(gen):
        _, out = torch.while_loop(lambda i, x: i < 1, lambda i, x: (i + 1, F.dropout(x)), start)
    assert_array_equal(out, 2 * oracle.dropout_mask(42, 64, 0.5, 4))


@pytest.mark.filterwarnings("ignore:flex_attention called without")
def test_flex_attention(gen):
    x, bias = torch.linspace(-1, 1, 256).view(1, 2, 8, 16), torch.linspace(0, 1, 8)
    with mode(gen):
        causal = create_block_mask(lambda b, h, row, col: row >= col, None, None, 8, 8, "cpu")
        actual = flex_attention(x, x, x, lambda score, b, h, row, col: score + bias[col], causal)
    mask = torch.ones(8, 8).tril().log() + bias
    torch.testing.assert_close(actual, F.scaled_dot_product_attention(x, x, x, mask))
    assert gen.get_offset() == 0
