"""The package's work on GPU memory, through the GPU's own kernels and host code."""

import pickle

import emulated_gpu
import numpy as np
import oracle
import pytest
import torch
from numpy.testing import assert_array_equal

import shardrand as sr
from shardrand.torch import ops
from shardrand.torch._verify import compare

pytestmark = pytest.mark.skipif(
    not emulated_gpu.MODULE.exists(), reason=f"needs {emulated_gpu.MODULE}"
)

WEIGHTS = torch.arange(6000).view(3, 2000).remainder(17).bfloat16()
KEYS = sr.keys.split(sr.keys.key(1), 3)


@pytest.fixture
def gpu(monkeypatch):
    return emulated_gpu.Gpu(monkeypatch)


def test_each_replay_of_a_captured_step_draws_on(gpu):
    seed, offset = torch.tensor([-1]), torch.tensor([2**34 - 4])
    x = torch.ones(48, requires_grad=True)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        noise, middle = ops.rand((48,), seed, offset, gpu="a100")
        y, end = ops.dropout(x, 0.5, seed, middle, gpu="a100")
        (gradient,) = torch.autograd.grad(y, x, noise)
        offset.copy_(end)
    assert gpu.launches() == 3
    assert (noise == -4).all(), "capture runs nothing"

    for key, start in (2**64 - 1, 2**34 - 4), (2**64 - 1, 2**34 + 4), (7, 2**34 + 12):
        seed.copy_(torch.tensor(key, dtype=torch.uint64))
        graph.replay()
        kept = 2 * oracle.dropout_mask(key, 48, 0.5, 4, start + 4)
        assert_array_equal(y.detach(), kept)
        assert_array_equal(gradient, kept * oracle.rand(key, 48, start))
        assert offset.item() == start + 8


def test_captured_samples_follow_each_rows_generator(gpu):
    states = torch.tensor([[5, 0], [-6, 8], [5, 2**40]])
    rows = [sr.Generator(s, gpu="t4", torch="2.14").set_offset(o) for s, o in states.tolist()]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        samples, offsets = ops.multinomial(WEIGHTS, 9, *states.T, gpu="t4", torch="2.14")
        states[:, 1].copy_(offsets)
    assert gpu.launches() == 3
    for _ in range(2):
        graph.replay()
        assert_array_equal(samples, sr.multinomial(rows, WEIGHTS, 9))
    assert states[:, 1].tolist() == [row.get_offset() for row in rows]


@pytest.mark.parametrize("is_stuck", [False, True])
def test_verify_checks_graphs(gpu, monkeypatch, capsys, is_stuck):
    generator = sr.Generator(0, gpu="nvidia:2:512", torch="installed")
    card = compare.Card("A stand-in", generator.gpu, "cpu", generator)
    if is_stuck:
        monkeypatch.setattr(emulated_gpu._Capture, "defer", lambda self, step: None)
    with sr.torch.mode(generator):
        assert compare.verify(card, ["ops/graph"], "cuda") != is_stuck, capsys.readouterr().out
    assert gpu.launches() > 0


@pytest.mark.parametrize(
    "sample",
    [
        lambda: sr.Generator(1, gpu="t4").multinomial(WEIGHTS.T, 2),
        lambda: sr.multinomial([sr.Generator(row, gpu="t4") for row in range(3)], WEIGHTS, 40),
        lambda: sr.keys.multinomial(KEYS, WEIGHTS, 4),
        lambda: sr.keys.multinomial(torch.from_numpy(KEYS), WEIGHTS, 4),
    ],
)
def test_weights_on_a_gpu_give_samples_there(gpu, sample):
    with gpu.running():
        samples = sample()
    assert gpu.launches() > 0
    assert_array_equal(samples.numpy(), sample(), strict=True)


@pytest.mark.parametrize("placed", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize(
    ("key", "shape", "part"),
    [(KEYS[:, None], (3, 50), np.s_[1:, 7]), (KEYS[0], (4, 5), np.s_[:]), (KEYS[0], (), ...)],
)
def test_keys_fill_a_gpu_from_either_side(gpu, placed, key, shape, part):
    expected = sr.keys.uniform(key, shape)[part]
    with gpu.running():
        out = sr.keys.draw(placed(key), sr.Uniform(), shape)[part].fill(torch.empty(expected.shape))
    assert gpu.launches() > 0
    assert_array_equal(out, expected)


def test_a_graph_reads_a_gpus_keys_at_each_replay(gpu):
    keys, out = torch.zeros(3, 1, 2, dtype=torch.uint64), torch.zeros(3, 9)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sr.keys.draw(keys, sr.Normal(), (3, 9)).fill(out)
    keys.copy_(torch.from_numpy(KEYS[:, None]))
    graph.replay()
    assert_array_equal(out, sr.keys.normal(KEYS[:, None], 3, 9))


def test_a_list_shares_launches(gpu, gen):
    draws = [gen.draw(sr.Uniform(), 2000) for _ in range(40)]
    tensors = [torch.zeros(2000) for _ in draws]
    with gpu.running():
        sr.fill(draws, tensors)
    assert 0 < gpu.launches() <= 2
    for number, tensor in enumerate(tensors):
        assert_array_equal(tensor, oracle.rand(42, 2000, 4 * number))


def keyed(keys):
    return sr.keys.draw(keys, sr.Uniform(), 3)


GPU_KEYS, ON_THE_HOST = torch.from_numpy(KEYS), np.zeros(3, np.float32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda gen: gen.multinomial(WEIGHTS, 2, True), "CPU memory for sampling with replacement"),
        (lambda gen: gen.multinomial(WEIGHTS, out=np.zeros((3, 1), int)), "weights: .* device"),
        (lambda gen: gen.multinomial(WEIGHTS, 2, out=torch.zeros(3, 1).long()), "out: .* shape"),
        (lambda gen: gen.multinomial(WEIGHTS, stream=7), "out: expected an int64 array"),
        (lambda gen: sr.keys.multinomial(GPU_KEYS, np.ones((3, 2))), "key: .* device"),
        (lambda gen: keyed(GPU_KEYS).numpy(), "key: .* device"),
        (lambda gen: keyed(GPU_KEYS.view(torch.int64)), "key: expected uint64"),
        (lambda gen: keyed(GPU_KEYS[:1].expand(3, 2)), "key: expected a contiguous"),
        (lambda gen: keyed(KEYS).fill(torch.zeros(3), stream=7), "key: .* on the GPU of `out`"),
        (lambda gen: pickle.dumps(keyed(GPU_KEYS)), "pickle: .* CPU memory"),
        (lambda gen: sr.fill([keyed(KEYS)] * 2, [ON_THE_HOST, torch.zeros(3)]), "one device"),
    ],
)
def test_what_a_gpu_cannot_do_is_refused(gpu, gen, call, message):
    with gpu.running(), pytest.raises((ValueError, TypeError), match=message):
        call(gen)
    assert (gpu.launches(), gen.get_offset()) == (0, 0)
