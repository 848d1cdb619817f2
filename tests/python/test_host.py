"""HostGenerator, against the installed PyTorch's own CPU generator."""

import json
import math
import pickle
import platform
import random
import subprocess
import sys

import numpy as np
import pytest
import torch

import shardrand as sr

CPU = "x86" if platform.machine() == "x86_64" else "arm"
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
REALS = [*FLOATS, torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
COMPLEX = [torch.complex64, torch.complex128]


def generators(seed):
    return sr.HostGenerator(seed, cpu=CPU, torch="installed"), torch.Generator().manual_seed(seed)


def same_state(ours, theirs):
    return bytes(ours.get_state()) == bytes(theirs.get_state().numpy())


def any_op(dice):
    """Our distribution, the name and arguments of PyTorch's method, and a dtype."""
    low = dice.uniform(-3, 3)
    high = low + dice.choice([1e-6, 1e-3, 1, 7.3])
    positive = dice.uniform(0.01, 1)
    wide = 2 ** dice.choice([3, 27, 28, 32, 33, 62]) + dice.randrange(-1, 2)
    distribution, method, arguments, dtypes = dice.choice(
        [
            (sr.Uniform, "uniform_", (low, high), FLOATS + COMPLEX),
            (sr.Normal, "normal_", (0, 1), FLOATS + COMPLEX),
            (sr.Normal, "normal_", (low, positive), FLOATS + COMPLEX),
            (sr.RandInt, "random_", (0, 2), REALS),
            (sr.RandInt, "random_", (-7, wide), [torch.int64]),
            (sr.Random, "random_", (), REALS),
            (sr.Bernoulli, "bernoulli_", (positive,), REALS),
            (sr.Exponential, "exponential_", (positive,), FLOATS),
        ]
    )
    return distribution(*arguments), method, arguments, dice.choice(dtypes)


def any_layout(dice):
    shape = [dice.choice([0, 1, 1, 2, 3, 5, 8, 16, 17, 33]) for _ in range(dice.randrange(4))]
    order = list(reversed(range(len(shape))))
    if dice.random() < 0.4:
        dice.shuffle(order)
    strides, size = [0] * len(shape), 1
    for dim in order:
        strides[dim] = size * (2 if dice.random() < 0.1 else 1)
        size = strides[dim] * max(shape[dim], 1)
    return shape, strides, size


@pytest.mark.parametrize("seed", [0, 42, 2**63 + 5, -1])
def test_sequences_of_ops_give_pytorchs_values_and_state(seed):
    ours, theirs = generators(seed)
    dice = random.Random(seed)
    for step in range(400):
        distribution, method, arguments, dtype = any_op(dice)
        shape, strides, size = any_layout(dice)
        got, expected = torch.zeros(2, size, dtype=dtype)
        getattr(expected.as_strided(shape, strides), method)(*arguments, generator=theirs)
        if step % 2:
            ours.fill(distribution, got.as_strided(shape, strides))
        else:
            draw = ours.draw(distribution, shape, dtype=dtype, strides=strides)
            draw.fill(got.as_strided(shape, strides))
        what = distribution, dtype, shape, strides
        assert torch.equal(got.view(torch.uint8), expected.view(torch.uint8)), what
        assert same_state(ours, theirs), what


def test_new_arrays():
    ours, theirs = generators(7)
    for name, arguments in [
        ("rand", (3, 5)),
        ("randn", (3,)),
        ("randint", (-3, 9, (40,))),
        ("randperm", (1000,)),
        ("randn", (2**23 + 3,)),
    ]:
        expected = getattr(torch, name)(*arguments, generator=theirs)
        assert np.array_equal(getattr(ours, name)(*arguments), expected.numpy())
    assert same_state(ours, theirs)
    assert same_state(ours.manual_seed(8), theirs.manual_seed(8))
    assert (ours.initial_seed(), ours.cpu) == (8, CPU)


def test_slices_and_shards():
    ours, theirs = generators(1)
    expected = torch.randn(1001, 5003, generator=theirs).numpy()
    draw = ours.draw(sr.Normal(), (1001, 5003))
    assert same_state(ours, theirs)
    for index in (np.s_[-1], np.s_[990:, 3::7], np.s_[:, 17], np.s_[5, -3]):
        assert np.array_equal(draw[index], expected[index])
    shard = sr.Shard((1001, 5003), mesh=(4,), placements=("S1",), rank=3)
    part = ours.manual_seed(1).draw(sr.Normal(), shard, seeding="single-device")
    assert np.array_equal(part, expected[:, 3753:])
    assert same_state(ours, theirs)


def test_the_end_of_a_huge_tensor_is_followed_by_the_next_op():
    ours, theirs = generators(1)
    rows = ours.draw(sr.Uniform(), (10**6 + 1, 10**4))[-1]
    ours.manual_seed(1).draw(sr.Uniform(), 10**10)
    theirs.set_state(torch.from_numpy(ours.get_state()))
    assert np.array_equal(rows, torch.rand(10**4, generator=theirs))


def test_pickles():
    ours = sr.HostGenerator(3, cpu="arm", torch="2.11")
    ours.randn(3)
    copy = pickle.loads(pickle.dumps(ours))
    assert (copy.cpu, copy.torch) == ("arm", "2.11")
    draw = ours.draw(sr.Normal(), (4, 8), dtype="float16")[1:, 2]
    assert np.array_equal(pickle.loads(pickle.dumps(draw)), copy.randn(4, 8, dtype="half")[1:, 2])
    assert bytes(copy.get_state()) == bytes(ours.get_state())


def test_a_draw_says_whether_it_rests_on_the_c_library():
    def tolerance(cpu, size):
        return sr.HostGenerator(0, cpu=cpu).draw(sr.Normal(), size).tolerance

    assert tolerance("x86", 16) is None
    assert "C library" in tolerance("x86", 15)
    assert "C library" in tolerance("arm", 16)


def command(*arguments):
    line = [sys.executable, "-m", "shardrand", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_checkpoints(tmp_path):
    theirs = torch.Generator().manual_seed(5)
    torch.randn(701, generator=theirs)
    state, path = theirs.get_state(), tmp_path / "rng_state.pth"
    gpu = torch.from_numpy(sr.Generator(5, gpu="a100").get_state())
    torch.save({"python": random.getstate(), "cpu": state, "cuda": gpu}, path)
    assert same_state(sr.HostGenerator.from_checkpoint(path), theirs)
    command("rand", "--host", CPU, "--state", path, "--shape", 9, "-o", tmp_path / "x.npy")
    assert np.array_equal(np.load(tmp_path / "x.npy"), torch.rand(9, generator=theirs))

    torch.save({"before": state, "after": theirs.get_state()}, path)
    assert same_state(sr.HostGenerator.from_checkpoint(path, name="after"), theirs)
    with pytest.raises(ValueError, match=r"name: is required.*before"):
        sr.HostGenerator.from_checkpoint(path)
    torch.save({"cuda": gpu}, path)
    with pytest.raises(ValueError, match=r"torch\.get_rng_state"):
        sr.HostGenerator.from_checkpoint(path)


SHARD = sr.Shard((4,), mesh=(2,), placements=("S0",), rank=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: sr.HostGenerator(0, cpu="power"), "cpu: expected one of 'x86', 'arm'"),
        (lambda g: sr.HostGenerator(0, torch="2.3"), "torch: expected a known version"),
        (lambda g: g.draw(sr.Cauchy(), 4), "got Cauchy"),
        (lambda g: g.draw(sr.DropoutMask(), 4), "got DropoutMask"),
        (lambda g: g.draw(sr.Bits(), 4, dtype="int32"), "got Bits"),
        (lambda g: g.draw(sr.Bernoulli(), 4), "oneMKL"),
        (lambda g: g.draw(sr.Normal(), SHARD, seeding="dtensor"), "expected single-device"),
        (lambda g: g.fill(sr.Normal(std=-1), np.empty(4)), "std"),
        (lambda g: g.set_state(bytes(16)), "5056"),
        (lambda g: g.set_state(bytes(5056)), "other bytes"),
    ],
)
def test_refusals_leave_the_generator(call, message):
    ours = sr.HostGenerator(0, torch="2.6")
    with pytest.raises(ValueError, match=message):
        call(ours)
    assert same_state(ours, torch.Generator().manual_seed(0))


def test_identify_finds_a_scaled_latent(tmp_path):
    noise = torch.randn(1, 4, 64, 64, generator=torch.Generator().manual_seed(0))
    torch.save(noise.half() * 0.9977, tmp_path / "latents.pt")
    [match] = json.loads(command("identify", tmp_path / "latents.pt", "--json"))["matches"]
    assert (match["sampler"], match["seed"], match["offset"]) == ("randn", 0, 0)
    assert (match["host"], match["gpu"], match["exact"]) == ("x86", None, False)
    assert match["parameters"]["std"] == pytest.approx(0.9977, abs=1e-4)


def test_identify_finds_a_models_weights():
    torch.manual_seed(1234)
    first = torch.nn.Linear(100, 700)
    embedding = torch.nn.Embedding(300, 333, padding_idx=0)
    [match] = sr.identify(first.weight.detach())
    assert (match.host, match.seed, match.offset, match.exact) == ("x86", 1234, 0, True)
    assert match.parameters["high"] == pytest.approx(1 / math.sqrt(100))
    [match] = sr.identify(embedding.weight.detach(), seed=1234, host=CPU)
    assert (match.sampler, match.offset, match.exact) == ("randn", 70700, True)
    assert match.zeroed_rows == [0]
