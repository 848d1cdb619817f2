"""What happens when the release that a program follows is not the one that is installed."""

import platform
import runpy
import statistics
import zlib

import numpy as np
import oracle
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn
from torch.nn import functional as F

import shardrand as sr
from shardrand.torch import Generator, _releases, mode, pause, replay


@pytest.fixture
def install(monkeypatch):
    return lambda release: monkeypatch.setattr(_releases, "INSTALLED", release)


X = torch.ones(2, 8, 8)


@pytest.mark.parametrize(
    ("installed", "op"),
    [
        ("2.16", lambda: torch.empty(9).exponential_()),
        ("2.16", lambda: torch.ones(9).multinomial(1)),
        ("2.16", lambda: F.dropout(torch.ones(1024).half())),
        ("2.11", lambda: nn.init.trunc_normal_(torch.empty(9))),
        ("2.13", lambda: F.scaled_dot_product_attention(X, X, X, dropout_p=0.1)),
        ("2.11", pause()(lambda: torch.randn(64, dtype=torch.bfloat16))),
    ],
)
def test_an_op_on_which_the_default_and_the_installed_release_disagree(install, installed, op):
    install(installed)
    unnamed = sr.Generator(42, gpu="a100")
    with mode(unnamed):
        with pytest.raises(ValueError, match=f"2.14, which is the default, and {installed}"):
            op()
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))
    with mode(sr.Generator(42, gpu="a100", torch=installed)):
        op()


def test_a_generator_of_ones_own_and_a_replay_are_held_to_it_too(install):
    install("2.16")
    with pytest.raises(ValueError, match=r'torch="2\.16"'):
        torch.ones(9).multinomial(1, generator=Generator(1, gpu="t4").clone_state())
    with replay("t4"), pytest.raises(ValueError, match=r'torch="2\.16"'):
        torch.ones(9).cuda().multinomial(1, generator=torch.Generator("cuda"))


def test_a_newer_release_needs_a_name(install, gen):
    install("2.99")
    with (
        pytest.raises(ValueError, match="does not know the rules"),
        mode(sr.Generator(1, gpu="t4")),
    ):
        pass
    with pytest.raises(ValueError, match="does not know the rules"):
        Generator(1, gpu="t4")
    with mode(gen):
        assert_array_equal(torch.rand(3), oracle.rand(42, 3))


def test_an_older_release_is_refused(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.10.0+cu128")
    with pytest.raises(ImportError, match=r"needs PyTorch 2\.11 or later, got 2\.10"):
        runpy.run_path(_releases.__file__, {"__package__": "shardrand.torch"}, _releases.__name__)


def test_the_hosts_truncation_follows_the_named_release():
    normal = statistics.NormalDist()
    low, high = normal.cdf(-2), normal.cdf(2)
    uniforms = torch.rand(99, generator=torch.Generator().manual_seed(1)).tolist()
    with replay("a100", "2.11"):
        torch.manual_seed(1)
        weight = nn.init.trunc_normal_(torch.empty(99))
    assert_allclose(weight, [normal.inv_cdf(low + (high - low) * u) for u in uniforms], atol=2e-6)


def host_program():
    torch.manual_seed(42)
    half = torch.ones(37, dtype=torch.half)
    return [
        torch.randn(65536, dtype=torch.bfloat16),
        torch.rand(5, 7, dtype=torch.half),
        torch.randn(3),
        nn.Linear(8, 8, dtype=torch.bfloat16).weight,
        torch.normal(half, 2.0),
        nn.init.trunc_normal_(half.bfloat16()),
        torch.randn_like(half, generator=torch.Generator().manual_seed(1)),
        torch.rand(3),
    ]


def checksums(tensors):
    return [zlib.crc32(x.detach().view(torch.uint8).numpy().tobytes()) for x in tensors]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the checksums are an x86's")
def test_the_hosts_draws_follow_the_named_release():
    """The checksums are those of PyTorch 2.11.0 itself."""
    with replay("a100", "2.11") as generator:
        assert checksums(host_program()) == [
            3944443817,
            1470819604,
            444486284,
            1527303919,
            3246576712,
            956190059,
            93030544,
            3434335447,
        ]
    assert generator.get_offset() == 0


def test_the_host_before_2_7():
    """An integer then took one word of the Mersenne Twister up to a range of 2^32."""
    words = np.random.RandomState(1).randint(2**32, size=3, dtype=np.uint32)
    with replay("a100", "2.6"):
        torch.manual_seed(1)
        assert_array_equal(torch.randint(2**30, (3,)), words % 2**30)
        with pytest.raises(NotImplementedError, match="multinomial"):
            torch.ones(3).multinomial(1)
