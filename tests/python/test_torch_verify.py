"""`python -m shardrand.torch verify`. The mode stands in for a GPU, whose ops it reproduces."""

import dataclasses
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
import torch

import shardrand as sr
from shardrand.torch._verify import cases, compare, state_ops

GPU = "nvidia:2:512"
# PyTorch's CPU build rounds a scaled keyed uniform twice, and these giants take gigabytes.
# test_emulated_gpu.py runs the check of graphs.
LEFT_OUT = re.compile("key-rand-fused|giants/(?!gaps)|ops/graph")


@pytest.fixture
def card():
    generator = sr.Generator(0, gpu=GPU, torch="installed")
    with sr.torch.mode(generator):
        yield compare.Card("A stand-in", GPU, "cpu", generator)


def plant(monkeypatch, name, fault, close=()):
    """Has `fault` change what PyTorch's op returns."""
    sound = cases.SAMPLERS[name]
    faulty = dataclasses.replace(
        sound, close_on_nvidia=close, op=lambda *arguments: fault(sound.op(*arguments))
    )
    case = cases.Case(faulty, torch.float32, (30, 50), (1, 30))
    monkeypatch.setitem(cases.CHECKS, "planted", lambda wave: [case])


def flipping(bit):
    def flip(tensor):
        tensor.view(torch.int32)[2, 5] ^= 1 << bit
        return tensor

    return flip


def test_every_check_passes(card, capsys):
    checks = [name for name in compare.chosen_checks(None) if not LEFT_OUT.search(name)]
    passed = compare.verify(card, checks, "cpu")
    report = capsys.readouterr().out
    assert passed, report
    skipped = re.findall(r"^skipped +cpu +(\S+) +this PyTorch does not", report, re.MULTILINE)
    assert re.findall(r"^ok +cpu +(\S+)", report, re.MULTILINE) == [
        name for name in checks if name not in skipped
    ]


def test_every_distribution_has_a_check():
    checked = {
        type(sampler.distribution or sampler.tensor_op) for sampler in cases.SAMPLERS.values()
    }
    assert {kind.__name__ for kind in checked} >= set(sr._distributions.__all__)


def test_a_wrong_bit_is_named_with_a_command_that_draws_it(card, capsys, monkeypatch, tmp_path):
    plant(monkeypatch, "randn", flipping(0))
    assert not compare.verify(card, ["planted"], "cpu")
    report = capsys.readouterr().out
    bits = re.search(r"FAILED .* element \[2, 5\] is .*\(0x(\w+)\), not .*\(0x(\w+)\)", report)
    ours, theirs = (int(text, 16) for text in bits.groups())
    assert ours ^ theirs == 1
    assert "to reproduce: python -m shardrand.torch verify --backend cpu --only planted" in report

    command = shlex.split(re.search("in: (.*)", report)[1])
    subprocess.run([sys.executable, "-m", *command, "-o", tmp_path / "a.npy"], check=True)
    assert np.load(tmp_path / "a.npy").view(np.uint32)[2, 5] == ours


@pytest.mark.parametrize(
    ("backend", "bit", "passes"), [("cpu", 0, True), ("cpu", 20, False), ("cuda", 0, False)]
)
def test_only_the_cpu_may_be_close_where_there_is_no_model(card, monkeypatch, backend, bit, passes):
    plant(monkeypatch, "log-normal", flipping(bit), close=[torch.float32])
    assert compare.verify(card, ["planted"], backend) == passes


def test_a_newer_pytorch_is_held_to_the_release_that_is_named(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.99.0")
    assert compare.Card("A stand-in", GPU, "cpu", None, "2.16").twin().torch == "2.16"
    with pytest.raises(ValueError, match=r"2\.99"):
        compare.Card("A stand-in", GPU, "cpu", None).twin()


def test_a_wrong_offset_fails(card, capsys, monkeypatch):
    plant(monkeypatch, "rand", lambda tensor: (torch.rand(1), tensor)[1])
    assert not compare.verify(card, ["planted"], "cpu")
    assert "the offset moved by 4, not 8" in capsys.readouterr().out


def test_an_op_over_state_tensors_that_differs_is_named(card, capsys, monkeypatch):
    wrong = state_ops.PAIRS["rand"]._replace(ours=state_ops.PAIRS["randn"].ours)
    monkeypatch.setitem(state_ops.PAIRS, "rand", wrong)
    assert not compare.verify(card, ["ops/eager"], "cpu")
    assert re.search(r"element \[0\] is .*\n +in: ops: rand\n", capsys.readouterr().out)


def test_an_op_that_raises_fails_only_its_own_check(card, capsys, monkeypatch):
    plant(monkeypatch, "rand", lambda tensor: tensor.absent)
    assert not compare.verify(card, ["planted", "shards"], "cpu")
    assert re.search(r"planted +AttributeError(.*\n)+1 passed, 1 failed", capsys.readouterr().out)


def test_a_back_end_that_was_asked_for_must_run(card):
    with pytest.raises(RuntimeError, match="--backend hip: "):
        compare.verify(card, ["shards"], "hip")
    assert not compare.verify(card, ["samplers/randperm"], "cuda"), "all was skipped"


def test_an_unknown_check_is_refused():
    assert compare.chosen_checks("samplers/rand") == ["samplers/rand"]
    with pytest.raises(ValueError, match=r"--only: .*shards"):
        compare.chosen_checks("sampler")


def test_the_command_passes_only_with_a_gpu():
    command = [sys.executable, "-m", "shardrand.torch", "verify"]
    done = subprocess.run(command, capture_output=True, text=True)
    if torch.cuda.is_available():
        assert done.returncode == 0, done.stdout + done.stderr
    else:
        assert (done.returncode, done.stdout) == (1, "")
        assert "sees no GPU" in done.stderr
