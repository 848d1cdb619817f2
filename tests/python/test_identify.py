import math
from typing import Any

import numpy as np
import oracle
import pytest
import torch

import shardrand as sr

FEW: dict[str, Any] = {"seed": range(5000), "offset": range(64)}


def randn(*shape: int, dtype: torch.dtype = torch.float32, std: float = 1) -> torch.Tensor:
    generator = sr.Generator(7, gpu="t4").set_offset(12)
    return generator.fill(sr.Normal(0, std), torch.empty(shape, dtype=dtype))


def test_it_finds_the_oracles_uniforms() -> None:
    (match,) = sr.identify(oracle.rand(1234, 230_000, offset=40))
    assert isinstance(match, sr.Match)
    assert (match.sampler, match.seed, match.offset, match.exact) == ("rand", 1234, 40, True)
    assert (match.gpus, match.wave) == (["a100", "a800"], oracle.A100_THREADS)
    assert (match.parameters, match.rank, match.seeding) == ({"low": 0, "high": 1}, None, None)


@pytest.mark.parametrize("trial", range(40))
def test_it_finds_random_draws(trial: int) -> None:
    dice = np.random.default_rng(trial)
    seed, offset = int(dice.integers(5000)), 4 * int(dice.integers(16))
    gpu = str(dice.choice(sr.gpus()))
    dtype = [torch.float32, torch.float64, torch.float16, torch.bfloat16][trial % 4]
    scale = 10 ** dice.uniform(-2, 2)
    shift = scale * dice.uniform(-2, 2) * dice.integers(2)
    distribution = sr.Normal(shift, scale) if dice.integers(2) else sr.Uniform(shift, shift + scale)
    tensor = torch.empty(int(2 ** dice.uniform(5, 19)), dtype=dtype)
    sr.Generator(seed, gpu=gpu).set_offset(offset).fill(distribution, tensor)
    (match,) = sr.identify(tensor, **FEW)
    assert (match.seed, match.offset) == (seed, offset)
    assert gpu in match.gpus
    expected = list(vars(distribution).values())
    assert list(match.parameters.values()) == pytest.approx(expected, abs=scale / 30)


@pytest.mark.parametrize("size", [8, 40, 300, 5000])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_it_finds_nothing_in_numpys_noise(size: int, dtype: str) -> None:
    dice = np.random.default_rng(size)
    for noise in (dice.random(size), dice.normal(0, 0.02, size)):
        with pytest.warns(UserWarning, match="no match.* seeds 0 to 4999 at offsets 0 to 60"):
            assert sr.identify(noise.astype(dtype), **FEW) == []


def test_it_names_a_shard() -> None:
    shard = sr.Shard((50, 301), (2, 2), "S0,S1", 3)
    local = sr.Generator(9, gpu="a16").draw(sr.Normal(), shard, seeding="single-device").numpy()
    (match,) = sr.identify(local, mesh=(2, 2), placements=["S0", "S1"], shape=(50, 301))
    assert (match.seed, match.offset, match.rank, match.seeding) == (9, 0, 3, "single-device")


def test_casts_and_the_scales_of_initialisers_are_exact() -> None:
    bound = 1 / math.sqrt(768)
    weight = sr.Generator(7, gpu="t4").set_offset(12).draw(sr.Uniform(-bound, bound), 90_000)
    for tensor, dtype in [
        (randn(5000, dtype=torch.bfloat16).float().numpy(), "bfloat16"),
        (randn(5000).double(), "float32"),
        (randn(90_000, dtype=torch.bfloat16, std=math.sqrt(2 / 768)), "bfloat16"),
        (randn(5000) * 14.6146, "float32"),
        (torch.from_numpy(weight.numpy()).bfloat16(), "float32"),
    ]:
        (match,) = sr.identify(tensor)
        assert (match.seed, match.offset, match.exact, match.dtype) == (7, 12, True, dtype)


def test_arithmetic_afterwards_is_close() -> None:
    for tensor in (randn(5000, dtype=torch.float16) * 0.3 + 2, randn(5000).double() * 0.3 + 2):
        (match,) = sr.identify(tensor)
        assert (match.seed, match.offset, match.exact) == (7, 12, False)
        assert match.parameters == {"mean": 2, "std": 0.3}
        assert 0 < match.largest_error < 0.01


def test_it_reads_any_layout_of_memory(tmp_path: Any) -> None:
    values = randn(6, 20, 30).numpy()
    np.save(tmp_path / "fortran.npy", np.asfortranarray(values))
    np.savez(tmp_path / "both.npz", other=np.ones(3), noise=values)
    torch.save({"model": {"w": torch.nn.Parameter(randn(6, 20, 30))}, "step": 3}, tmp_path / "m.pt")
    spaced = np.zeros((6, 20, 60), np.float32)
    spaced[..., ::2] = values
    for source, name in [
        (np.load(tmp_path / "fortran.npy", mmap_mode="r"), None),
        (tmp_path / "fortran.npy", None),
        (str(tmp_path / "both.npz"), "noise"),
        (tmp_path / "m.pt", None),
        (tmp_path / "m.pt", "model.w"),
        (values.astype(">f4"), None),
        (values.tolist(), None),
        (spaced[..., ::2], None),
        (torch.from_numpy(values).permute(2, 0, 1), None),
    ]:
        (match,) = sr.identify(source, name=name)
        assert (match.seed, match.offset, match.exact) == (7, 12, True)
    with pytest.raises(ValueError, match=r'name: .*"other", "noise"'):
        sr.identify(tmp_path / "both.npz")


@pytest.mark.parametrize(
    ("tensor", "hints", "message"),
    [
        (np.full(9, np.nan), {}, "NaN"),
        (np.zeros((0, 2)), {}, "empty"),
        (torch.ones(9), {}, "constant 1"),
        (np.array(["a"]), {}, "tensor: expected a dtype"),
        (torch.ones(9, device="meta"), {}, "meta"),
        (np.arange(9.0), {"rank": 1}, "mesh"),
        (np.arange(9.0), {"seed": range(0)}, "seed"),
        (np.arange(9.0), {"gpu": "h100"}, "different sizes"),
    ],
)
def test_bad_input_is_named(tensor: object, hints: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        sr.identify(tensor, **hints)
