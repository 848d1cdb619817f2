"""Traces, and what `shardrand diff` makes of two."""

import inspect
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from test_command import COMMAND
from test_mode_dtensor import Shard, as_rank, scatter
from torch import nn
from torch.nn import functional as F

import shardrand as sr
from shardrand.torch import mode


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines_of(path):
    with open(path) as file:
        return [json.loads(line) for line in file]


def remake(line):
    gen = sr.Generator(line["seed"], gpu=line["gpu"], torch=line["torch"], math=line["math"])
    draw = gen.set_offset(line["offset"]).draw(
        getattr(sr, line["distribution"])(**line["parameters"]),
        sr.Shard(line["shape"], **line["shard"]) if line["shard"] else line["shape"],
        dtype=line["dtype"],
        strides=line["strides"],
        seeding=line["seeding"],
    )
    assert draw.increment == line["increment"]
    return draw.fill(torch.empty(draw.shape, dtype=getattr(torch, draw.dtype)))


def test_a_line_says_what_was_drawn_and_where(gen):
    with mode(gen.manual_seed(2**64 - 1), trace="trace.jsonl"):
        torch.ones(3).sum()
        torch.randn(2, 3, dtype=torch.float16)
        nn.Linear(4, 4, bias=False)
        here = inspect.currentframe().f_lineno
        torch.randperm(5, generator=sr.torch.Generator(7, gpu="t4"))
        first, second, third = lines_of("trace.jsonl")  # before the mode ends
    expected = {"op": "randn", "shape": [2, 3], "dtype": "float16", "seed": 2**64 - 1, "offset": 0}
    expected |= {"increment": 4, "shard": None, "file": __file__, "line": here - 2}
    assert first.items() >= expected.items()
    assert (second["op"], second["offset"], second["line"]) == ("kaiming_uniform_", 4, here - 1)
    assert (third["op"], third["seed"], third["increment"]) == ("randperm", 7, 12)


def test_a_line_makes_its_tensor_again(gen):
    zeros, identity = torch.zeros(1, 2, 8, 8), torch.eye(8).expand(1, 2, 8, 8)
    with mode(gen, attention="flash", trace="trace.jsonl"):
        tensors = [
            torch.empty(5, 7, dtype=torch.bfloat16).T.normal_(1, 0.1),
            torch.randint(3, 2**40, (4,)),
            torch.empty((), dtype=torch.int32).random_(5, None),
            torch.rand(0, 3),
            F.dropout(torch.ones(66)[2:]) > 0,
            F.scaled_dot_product_attention(zeros, zeros, identity, dropout_p=0.5) > 0,
        ]
    for line, tensor in zip(lines_of("trace.jsonl"), tensors, strict=True):
        assert torch.equal(remake(line), tensor)


def sharded(path, rank, ranks, seeding, seed=42, samples=False):
    with as_rank(rank, (ranks,)) as mesh:
        weight = scatter(torch.empty(9, 4), mesh, [Shard(0)])
        with mode(sr.Generator(seed, gpu="a100", torch="2.14"), seeding, trace=path):
            weight.uniform_()
            if samples:
                weight.multinomial(1)
            return weight.normal_().to_local()


@pytest.mark.parametrize("seeding", ["dtensor", "single-device"])
def test_a_line_makes_its_shard_again(seeding):
    part = sharded("a", 1, 2, seeding)
    line = lines_of("a")[-1]
    assert line["shard"] == {"mesh": [2], "placements": ["S0"], "rank": 1}
    assert torch.equal(remake(line), part)


def diff(*options):
    return subprocess.run([COMMAND, "diff", "a", "b", *options], capture_output=True, text=True)


def verdict():
    done = diff("--json")
    result = json.loads(done.stdout)
    assert done.returncode == bool(result["differences"])
    return result["alike"], result["differences"]


def run(path, program, **profile):
    with mode(sr.Generator(42, **{"gpu": "a100", "torch": "2.14"} | profile), trace=path):
        torch.rand(3)
        program()


def sample(*weights):
    return lambda: torch.tensor(weights).multinomial(1)


@pytest.mark.parametrize(
    ("first", "second", "differences"),
    [
        (lambda: torch.randn(4), lambda: torch.rand(4), ["distribution", "parameters"]),
        (lambda: torch.rand(4), lambda: torch.rand(5), ["shape"]),
        (lambda: torch.rand(4), lambda: torch.rand(4, dtype=torch.half), ["dtype"]),
        (lambda: torch.rand(4), lambda: torch.empty(4).uniform_(0, 2), ["parameters"]),
        (lambda: torch.rand(4, 4), lambda: torch.empty(4, 4).T.uniform_(), ["strides"]),
        (
            lambda: torch.rand(3, 3, 999),
            lambda: torch.empty(3, 3, 999).transpose(0, 1).uniform_(),
            ["strides"],
        ),
        (lambda: torch.rand(4), lambda: (torch.manual_seed(42), torch.rand(4)), ["offset"]),
        (lambda: torch.rand(4), lambda: None, ["end"]),
        (sample(0.0, 1.0), sample(1.0, 0.0), ["fingerprint"]),
    ],
)
def test_the_first_difference_and_its_cause(first, second, differences):
    run("a", first)
    run("b", second)
    assert verdict() == (1, differences)


def test_what_leaves_the_values_alone_is_no_difference():
    run("a", lambda: torch.randn(4))
    run("b", lambda: torch.empty(4).normal_(), gpu="t4", torch="2.11")
    assert verdict() == (2, [])
    assert diff().stdout == "The traces agree. Draws in each: 2.\n"


def test_gpus_part_at_the_first_tensor_that_outgrows_a_wave():
    for path, gpu in ("a", "a100"), ("b", "h100-sxm"):
        run(path, lambda: [torch.rand(n) for n in (108 * 2048, 108 * 2048 + 1)], gpu=gpu)
    line = lines_of("a")[2]["line"]
    assert diff().stdout.splitlines() == [
        "Draw 3 differs: these GPUs give this op different values.",
        f"  A: rand float32 [221185], seed 42, offset 8, at {__file__}:{line}",
        f"  B: rand float32 [221185], seed 42, offset 8, at {__file__}:{line}",
        "  gpu: nvidia:108:2048 in A, nvidia:132:2048 in B",
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((0, 2, "dtensor"), (1, 2, "dtensor"), (2, [])),
        ((0, 2, "single-device"), (2, 3, "single-device"), (2, [])),
        ((0, 2, "dtensor"), (0, 3, "dtensor"), (0, ["shard"])),
        ((0, 2, "dtensor"), (0, 2, "single-device"), (0, ["seeding", "shard"])),
        ((0, 2, "dtensor"), (1, 2, "dtensor", 43), (0, ["seed"])),
    ],
)
def test_ranks(first, second, expected):
    sharded("a", *first)
    sharded("b", *second)
    assert verdict() == expected


def test_a_sharded_run_agrees_with_one_process(gen):
    sharded("a", 1, 2, "single-device")
    with mode(gen, trace="b"):
        torch.rand(9, 4)
        torch.randn(9, 4)
    assert verdict() == (2, [])


@pytest.mark.parametrize(("rank", "differences"), [(0, []), (1, ["uncompared"])])
def test_samples_of_different_shards_are_not_called_equal(rank, differences):
    sharded("a", 0, 2, "single-device", samples=True)
    sharded("b", rank, 2, "single-device", samples=True)
    assert verdict() == (3, differences)
    assert ("Draw 2 was not compared" in diff().stdout) == bool(differences)


def sparse_mask():
    torch.empty(512, 1024).bernoulli_(1e-4)


@pytest.mark.parametrize(
    ("gpu", "program"),
    [("mi300x", lambda: torch.randn(200, 1000, dtype=torch.bfloat16)), ("a100", sparse_mask)],
)
def test_a_difference_anywhere_in_a_tensor_counts(gpu, program):
    run("a", program, gpu="h100-sxm")
    run("b", program, gpu=gpu)
    assert verdict() == (1, ["gpu"])


@pytest.mark.parametrize(("gpu", "differences"), [("h100-sxm", []), ("a100", ["gpu"])])
def test_without_values_the_rules_decide(gpu, differences):
    for path, name, device in ("a", "h200", "meta"), ("b", gpu, "cpu"):
        generator = sr.Generator(1, gpu=name, torch="2.11" if path == "a" else "2.14")
        with mode(generator, trace=path, advance_on_meta=True), torch.device(device):
            sparse_mask()
    assert verdict()[1][:1] == differences


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("h100-sxm", "h100-sxm", (4, [])),
        ("h100-sxm", "mi300x", (2, ["gpu"])),
        ("h100-sxm", "a100", (3, ["gpu"])),
        ("mi300x", "mi300x", (4, ["uncompared"])),  # either may have run on that GPU itself
    ],
)
def test_traces_of_the_first_version(first, second, expected):
    for path, gpu in ("a", first), ("b", second):
        shutil.copy(Path(__file__).with_name("traces_of_1.1") / f"{gpu}.jsonl", path)
    assert verdict() == expected


def test_an_old_trace_agrees_with_a_new_one():
    shutil.copy(Path(__file__).with_name("traces_of_1.1") / "a100.jsonl", "a")
    with mode(sr.Generator(42, gpu="a100", torch="2.14"), trace="b"):
        torch.randperm(9)
        torch.tensor([0.2, 0.3, 0.5]).multinomial(1)
        torch.randn(200, 1000, dtype=torch.bfloat16)
        sparse_mask()
    assert verdict() == (4, [])


@pytest.mark.parametrize(("seed", "differences"), [(1, []), (2, ["seed"])])
def test_a_generator_of_pytorchs_is_traced(seed, differences):
    run("a", lambda: torch.randn(4, generator=torch.Generator().manual_seed(1)))
    run("b", lambda: torch.randn(4, generator=torch.Generator().manual_seed(seed)))
    assert verdict() == (2 - len(differences), differences)


def test_empty_traces_are_no_success(gen):
    for path in "ab":
        with mode(gen, trace=path):
            pass
    assert verdict() == (0, ["empty"])


def test_the_order_of_members_is_no_difference():
    sharded("a", 0, 2, "dtensor")
    Path("b").write_text("\n".join(json.dumps(x, sort_keys=True, indent=2) for x in lines_of("a")))
    assert verdict() == (2, [])


def test_a_process_keeps_its_steps_and_replaces_an_earlier_runs(gen):
    shutil.copy(Path(__file__).with_name("traces_of_1.1") / "a100.jsonl", "a")
    for step in range(200):
        for path in "a", f"step{step}":
            with mode(gen, trace=path):
                torch.rand(1)
    assert [line["offset"] for line in lines_of("a")] == list(range(0, 1600, 8))


def test_a_second_process_is_refused(gen):
    run("a", lambda: None)
    program = "import shardrand as sr\nwith sr.torch.mode(sr.Generator(1, gpu='t4'), trace='a'): 0"
    second = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "another process is writing" in second.stderr
    with mode(gen, trace="a"):
        child = multiprocessing.get_context("fork").Process(target=torch.rand, args=(3,))
        child.start()
        child.join()
    assert (child.exitcode, len(lines_of("a"))) == (0, 1)


def test_another_file_is_not_replaced(gen):
    torch.save(torch.ones(1), "model.pth")
    with pytest.raises(ValueError, match="would be lost"), mode(gen, trace="model.pth"):
        pass
    assert torch.load("model.pth") == 1


def test_bad_arguments_leave_an_old_trace_alone(gen):
    run("a", lambda: None)
    with pytest.raises(ValueError, match="where: expected"), mode(gen, where="cuda", trace="a"):
        pass
    with pytest.raises(TypeError, match="trace: expected a path"), mode(gen, trace=True):
        pass
    assert len(lines_of("a")) == 1


def test_an_inputs_alignment_counts_only_if_it_changes_the_mask():
    run("a", lambda: F.dropout(torch.ones(800)))
    run("b", lambda: F.dropout(torch.ones(804)[4:]))
    assert diff().returncode == 0
    os.remove("b")
    run("b", lambda: F.dropout(torch.ones(801)[1:]))
    assert "aligned differently" in diff().stdout
