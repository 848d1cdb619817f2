"""Recordings, and the commands that replay and record a script."""

import json
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import test_mode_ops  # noqa: F401 (it defines the custom ops)
import torch
import train_gpt
from test_mode_trace import lines_of, remake, verdict
from torch import nn
from torch.nn import functional as F

import shardrand as sr
from shardrand.torch import _checksum, _record, mode, on_gpu, record, replay
from shardrand.torch.__main__ import main
from shardrand.torch._ops.random_ops import random_op


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    line = [sys.executable, "-m", "shardrand.torch", *words]
    return subprocess.run(line, capture_output=True, text=True)


def test_the_replay_command_gives_what_a_marked_program_gives(gen):
    script = train_gpt.__file__
    done = command(
        "replay", "--gpu", "a100", "--torch", "2.14", "--trace", "a", script, "--seed", "7"
    )
    assert (done.returncode, done.stderr) == (0, "")
    with mode(gen, where="gpu", attention="flash"), record("b"):
        assert json.loads(done.stdout) == train_gpt.run(7, "cpu", on_gpu)
    lines = lines_of("a")
    assert verdict() == (len(lines), [])
    assert {line.get("generator") for line in lines} == {"host", None}
    assert {line["file"] for line in lines} == {script}
    assert lines[-1]["offset"] + lines[-1]["increment"] == gen.get_offset()


@pytest.mark.skipif(torch.cuda.is_available(), reason="the script would take the GPU")
def test_the_record_command_changes_nothing_and_keeps_the_exit_status(monkeypatch):
    monkeypatch.setenv("RANK", "3")
    done = command("record", "--trace", "run.jsonl", train_gpt.__file__, "--help", "7")
    assert (done.returncode, json.loads(done.stdout)) == (1, train_gpt.run(7, "cpu"))
    assert {line["generator"] for line in lines_of("run.rank3.jsonl")} == {"host"}


def on_the_host(path, seed=1, own_seed=2):
    torch.manual_seed(seed)
    with record(path), ThreadPoolExecutor(1) as pool:
        return [
            torch.randn(3, 2).T.uniform_(),
            torch.randperm(5, generator=torch.Generator().manual_seed(own_seed)),
            pool.submit(torch.poisson, torch.ones(4)).result(),
            torch.rand(3, generator=sr.torch.Generator(4, gpu="t4", torch="2.14")),
        ]


def test_a_recording_has_each_draw_of_each_generator_and_thread():
    values = on_the_host("a")
    lines = lines_of("a")
    assert [(line["op"], line.get("generator"), line["seed"]) for line in lines] == [
        *(("randn", "host", 1), ("uniform_", "host", 1), ("randperm", "torch", 2)),
        *(("poisson", "host", 1), ("rand", None, 4)),
    ]
    for line, tensor in zip(lines[1:], values, strict=True):
        assert line["fingerprint"] == f"{zlib.crc32(tensor.numpy().tobytes()):08x}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, (5, [])), ({"seed": 9}, (0, ["seed"])), ({"own_seed": 9}, (2, ["seed"]))],
)
def test_two_recordings(options, expected):
    on_the_host("a")
    on_the_host("b", **options)
    assert verdict() == expected


def gpu_program(device):
    torch.manual_seed(42)
    x = torch.randn(2, 3, 8, 8, device=device)
    nn.init.kaiming_uniform_(x.clone().mT)
    torch.randint(3, 2**40, (4,), device=device)
    F.dropout(x.half().flatten()[2:])
    F.dropout2d(x)
    F.scaled_dot_product_attention(x, x, x, dropout_p=0.1)
    F.scaled_dot_product_attention(*[x.double()] * 3, dropout_p=0.1)
    torch.randperm(9, device=device)
    torch.bernoulli(x.sigmoid())
    torch.multinomial(x[0, 0].exp(), 2)


@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
def test_a_recording_under_replay_agrees_with_the_modes_own_trace(gen, grad_mode):
    with mode(gen, trace="a"), grad_mode():
        gpu_program("cpu")
    with replay("a100", "2.14"), record("b"), grad_mode():
        gpu_program("cuda")
    assert verdict() == (10, [])
    for line in lines_of("b")[:7]:
        assert line["fingerprint"] == f"{zlib.crc32(remake(line).numpy().tobytes()):08x}"


def test_a_draw_on_the_wrong_side_is_named():
    for path, device in ("a", "cuda"), ("b", "cpu"):
        with replay("a100", "installed", trace=path):
            torch.manual_seed(1)
            torch.rand(3, device="cuda", generator=torch.Generator("cuda").manual_seed(5))
            torch.rand(3, device=device)
    assert lines_of("a")[0]["seed"] == 5
    assert verdict()[0] == 1
    assert verdict()[1][0] == "generator"


@pytest.mark.parametrize(
    ("kernel", "dtype", "between"),
    [("flash", torch.half, ()), ("efficient", torch.float, (None, True))],
)
def test_a_real_gpus_attention_would_agree_with_its_replay(monkeypatch, kernel, dtype, between):
    """The op, the GPU's properties and its generator are mocks."""
    query, key = torch.ones(2, 3, 5, 8, dtype=dtype), torch.ones(2, 3, 7, 8, dtype=dtype)
    with replay("a100", "installed", trace="a") as generator:
        torch.manual_seed(42)
        F.scaled_dot_product_attention(query.cuda(), key.cuda(), key.cuda(), dropout_p=0.1)
    facts = SimpleNamespace(multi_processor_count=108, max_threads_per_multi_processor=2048)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: facts)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    start = _record._position(None, torch.device("cuda"), sr.Generator(42, gpu="t4"))
    op = random_op(getattr(torch.ops.aten, f"_scaled_dot_product_{kernel}_attention").default)
    line = _record.describe(op, (query, key, key, *between, 0.1), (query,), None)
    _record.Tracer("b").write_result(line, **start, increment=generator.get_offset())
    assert verdict() == (1, [])


@pytest.mark.parametrize("context", [nullcontext, lambda: replay("a100", "installed")])
def test_draws_inside_custom_ops_and_loops(context):
    with context(), record("a"):
        ones = torch.ones(64, device="cuda" if torch.cuda.is_available() else "cpu")
        assert torch.ops.shardrand_test.jitter(ones).device == ones.device
        start = torch.tensor(0), torch.zeros(3)
        torch.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, x + torch.rand(3)), start)
    assert [line["shape"] for line in lines_of("a")] == [[64], [3], [3]]


def test_compiled_code_still_compiles():
    graphs = []
    compiled = torch.compile(
        lambda x: x + torch.rand(2), backend=lambda g, _: graphs.append(g) or g
    )
    with record("a"):
        compiled(torch.ones(2))
    assert (len(graphs), len(lines_of("a"))) == (1, 1)


@pytest.mark.parametrize("size", [0, 3, 65_537, 262_144, 300_001, 2**20 + 2])
def test_the_checksum_for_a_gpu_is_zlibs(size, monkeypatch):
    monkeypatch.setattr(_checksum, "_CHUNK_BYTES", 2**19)
    data = torch.randint(256, (size,), dtype=torch.uint8)
    assert _checksum.crc_by_folding(data) == zlib.crc32(data.numpy().tobytes())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["replay", "--gpu", "a100", "--trace", "a", "missing.py"], "missing.py"),
        (["replay", "--gpu", "a10000", "--trace", "a", train_gpt.__file__], "a10000"),
    ],
)
def test_a_bad_command_leaves_an_old_trace_alone(words, message, monkeypatch, capsys):
    Path("a").write_text('{"op": "rand", "seed": 1}\n')
    monkeypatch.setattr(sys, "argv", ["shardrand.torch", *words])
    assert main() == 2
    assert message in capsys.readouterr().err
    assert len(lines_of("a")) == 1


def test_ops_that_read_tensors_have_the_same_lines_in_a_trace_and_a_recording(gen, twin):
    def program():
        x = torch.linspace(0.1, 0.9, 12).view(3, 4)
        for op in torch.poisson, torch._standard_gamma, torch._sample_dirichlet, torch.bernoulli:
            op(x)
        torch.binomial(x * 50, x)
        F.rrelu(-x, training=True)
        x.multinomial(5, True)

    with mode(gen, trace="a"):
        program()
    with mode(twin), record("b"):
        program()
    assert verdict() == (7, [])
    assert [line["op"] for line in lines_of("a")] == [line["op"] for line in lines_of("b")]
