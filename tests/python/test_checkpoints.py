import argparse
import collections
import io
import os
import pickle
import random
import re
import struct
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import oracle
import pytest
import safetensors.torch
import torch
import torch.distributed.checkpoint
from numpy.testing import assert_array_equal

import shardrand as sr

COMMAND = Path(sys.executable).with_name("shardrand")
STANDALONE = Path(__file__).parents[2] / "build/release/shardrand"


def state(seed: int, offset: int = 8) -> torch.Tensor:
    return torch.tensor(list(struct.pack("<QQ", seed, offset)), dtype=torch.uint8)


def trainer(**more: object) -> dict[str, object]:
    host = {"python": random.getstate(), "numpy": np.random.get_state()}
    return {**host, "cpu": torch.get_rng_state(), **more}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "rng state.pth"


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(
    ("saved", "device"),
    [
        (state(42), None),
        ([state(42)], None),
        ([state(1), state(42)], 1),
        (torch.cat([torch.full((800,), 255, dtype=torch.uint8), state(42)]), None),
        (trainer(cuda=state(42)), None),
        (trainer(cuda=[state(1), state(2), state(42)]), "cuda:2"),
        (trainer(cuda=[state(42), state(2)]), torch.device("cuda", 0)),
        ((torch.get_rng_state(), state(42)), "cuda"),
        ({"torch": state(42), "loss": np.float64(1), "order": np.arange(3, dtype="i4")}, None),
        ({"cuda:0": state(1), "cuda:1": state(42)}, 1),
        ({f"cuda:{n}": state(40 + n) for n in (0, 1, 10, 11, 2)}, 2),
        ({1: state(42), 0: state(1)}, 1),
        ({torch.device("cuda", 1): state(42), torch.device("cuda", 0): state(1)}, 1),
        ({"cuda:1": state(42)}, None),
        ({"cuda:1": state(42)}, 1),
        ({"cuda": state(42).tolist(), "depths": [2, 2, 6, 2] * 4}, None),
        ({"cuda": state(42).numpy().tobytes(), "npu": state(1)}, None),
        ({"cuda": np.asfortranarray(np.stack([state(1), state(42)]))}, 1),
        ({"cuda": torch.stack([state(1), state(42)], 1)[:, 1]}, None),
        (
            argparse.Namespace(rng=collections.defaultdict(list, cuda=state(42)), out=Path("x")),
            None,
        ),
        (
            trainer(
                cuda=state(42), w=torch.ones(2).to_sparse(), f=torch.ones(2).to(torch.float8_e5m2)
            ),
            None,
        ),
    ],
)
def test_it_continues_the_saved_stream(
    path: Path, saved: object, device: object, zipped: bool
) -> None:
    torch.save(saved, path, _use_new_zipfile_serialization=zipped)
    generator = sr.Generator.from_checkpoint(path, gpu="a100", device=device)
    assert_array_equal(generator.rand(5), oracle.rand(42, 5, offset=8))


def test_it_reads_what_numpy_1_pickled(path: Path) -> None:
    saved = io.BytesIO()
    torch.save(trainer(cuda=state(42)), saved)
    with zipfile.ZipFile(saved) as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    assert b"numpy.core.multiarray" in path.read_bytes()
    assert sr.Generator.from_checkpoint(path, gpu="a100").initial_seed() == 42


def test_it_reads_the_commands_files_too(path: Path) -> None:
    path.write_text(repr([state(1), state(42)]))
    generator = sr.Generator.from_checkpoint(str(path), gpu="t4", device=1, torch="2.6")
    assert (generator.initial_seed(), generator.get_offset(), generator.torch) == (42, 8, "2.6")
    with pytest.raises(FileNotFoundError):
        sr.Generator.from_checkpoint(path.with_name("missing"), gpu="t4")


@pytest.mark.parametrize(
    ("saved", "device", "message"),
    [
        ([state(1), state(2)], None, 'device: .*"0", "1"'),
        ([state(1), state(2)], 2, "device: expected one that the file has"),
        (state(1), "cpu", "device: expected a GPU's number"),
        (state(1, offset=2), None, "multiple of 4"),
        ([], None, "got none"),
        ({"mask": state(1)}, None, 'name: is required.*"mask"'),
        ({"model": {"w.quant_state": state(1)}}, None, "name: is required"),
        ({"generator": {"codes": state(1)}}, None, "name: is required"),
        ({"rng_state": {"npu": state(1)}}, None, 'got "rng_state.npu"'),
        ({"npu_rng_state": state(1)}, None, 'got "npu_rng_state"'),
        ({"cuda:1": state(1)}, 0, 'device: .*"cuda:1"'),
        ({"seeds": [1, 2, 3, 4, 5, 6, 7, 8]}, None, 'got "seeds"'),
        (trainer(), None, "Mersenne Twister"),
        ({"cuda_before": state(1), "cuda_after": state(2)}, None, '"cuda_before", "cuda_after"'),
        ({"cuda": state(1), "noise": state(2)}, 0, '"cuda", "noise"'),
        ({"\x1b[2J": state(1)}, None, r'"\\x1b\[2J"'),
    ],
)
def test_it_never_guesses(path: Path, saved: object, device: object, message: str) -> None:
    torch.save(saved, path)
    with pytest.raises(ValueError, match=message):
        sr.Generator.from_checkpoint(path, gpu="a100", device=device)


def test_a_truncated_file_is_named(path: Path) -> None:
    torch.save(state(1), path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"state: cannot load .*rng state\.pth"):
        sr.Generator.from_checkpoint(path, gpu="a100")


def megatron() -> dict[str, object]:
    ranks = [
        {"cuda_rng_state": state(n), "rng_tracker_states": {"model-parallel-rng": state(40 + n)}}
        for n in (1, 2)
    ]
    weight = torch.from_numpy(oracle.rand(7, 500)).bfloat16()
    key = torch.tensor([42, 0], dtype=torch.uint64)
    model = {"layers": [{"w": torch.nn.Parameter(weight), "b": torch.zeros(3)}]}
    return {"args": argparse.Namespace(lr=1), "rng_state": ranks, "model": model, "key": key}


TRACKED = "rng_state.1.rng_tracker_states.model-parallel-rng"


def test_several_states_are_listed_and_taken_by_name(path: Path) -> None:
    torch.save(megatron(), path)
    for choice in [{}, {"device": 0}, {"name": "rng_state.1"}]:
        with pytest.raises(ValueError, match=f'"rng_state.1.cuda_rng_state", "{TRACKED}"'):
            sr.Generator.from_checkpoint(path, gpu="a100", **choice)
    assert sr.Generator.from_checkpoint(path, gpu="a100", name=TRACKED).initial_seed() == 42


def test_other_formats(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    np.savez("alone.npz", state(42))
    np.savez_compressed("packed.npz", cuda=state(42), host=np.array(random.getstate(), object))
    np.save("list.npy", state(42).tolist())
    safetensors.torch.save_file({"cuda": state(42), "w": torch.ones(4)}, "state.safetensors")
    for protocol in (2, 4, 5):
        saved = {"cuda": state(42), "numpy": np.random.get_state()}
        Path(f"{protocol}.pkl").write_bytes(pickle.dumps(saved, protocol))
    for file in tmp_path.iterdir():
        assert sr.Generator.from_checkpoint(file, gpu="a100").initial_seed() == 42, file


def test_reading_runs_none_of_a_files_code(path: Path) -> None:
    class Trap:
        def __reduce__(self) -> Any:
            return os.mkdir, (str(path.with_name("trapped")),)

    loop: list[object] = [Trap()]
    loop.append(loop)
    torch.save({"loop": loop, "cuda": state(42)}, path)
    assert sr.Generator.from_checkpoint(path, gpu="a100").initial_seed() == 42
    assert list(path.parent.iterdir()) == [path]


def test_a_tensor_cannot_reach_beyond_its_data(path: Path) -> None:
    saved = io.BytesIO()
    torch.save(state(42), saved)
    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(path, "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: 8 if "/data/" in name else None])
    with pytest.raises(ValueError, match="beyond its data"):
        sr.Generator.from_checkpoint(path, gpu="a100")


@pytest.mark.filterwarnings("ignore:torch.distributed is")
def test_a_distributed_checkpoint_is_refused_as_what_it_is(tmp_path: Path) -> None:
    torch.distributed.checkpoint.save({"a": state(1), "cuda": state(2)}, checkpoint_id=tmp_path)
    (part,) = tmp_path.glob("*.distcp")
    (renamed := tmp_path / "renamed.pt").write_bytes(part.read_bytes())
    for file in (tmp_path, part, tmp_path / ".metadata", renamed):
        with pytest.raises(ValueError, match=r"torch\.distributed\.checkpoint"):
            sr.Generator.from_checkpoint(file, gpu="a100")


@pytest.mark.skipif(not STANDALONE.exists(), reason="./dev test builds it")
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["rand", "--shape=1", "--json", "--name", TRACKED, "--state"], '"seed":42,"offset":8'),
        (["key", "--json", "--key"], '"keys":[[42,0]]'),
        (["identify", "--seed=7", "--name=model.layers.0.w"], "exact"),
    ],
)
def test_the_standalone_commands_conversion_works(
    path: Path, words: list[str], expected: str
) -> None:
    def run(command: Any) -> Any:
        on_path = {"PATH": str(COMMAND.parent)}
        options = {"cwd": path.parent, "env": on_path, "capture_output": True, "text": True}
        return subprocess.run(command, shell=isinstance(command, str), **options)

    torch.save(megatron(), path)
    found = re.search("converts it to '(.*)': (python .*)", run([STANDALONE, *words, path]).stderr)
    assert run(found[2]).returncode == 0
    assert expected in run([STANDALONE, *words, found[1]]).stdout
    assert "File exists" in run(found[2]).stderr


def test_the_command_takes_such_files(path: Path, capfd: Any) -> None:
    def run(*arguments: object) -> tuple[int, str]:
        status = sr._core.run_command([str(word).encode() for word in ("shardrand", *arguments)])
        return status, "".join(capfd.readouterr())

    torch.save(torch.tensor([42, 0], dtype=torch.uint64), path)
    assert run("rand", "--shape=3", "--key", path) == run("rand", "--shape=3", "--key=42")
    torch.save(torch.from_numpy(oracle.rand(42, 500)), path)
    assert "seed     42\n" in run("identify", path)[1]
    torch.save(trainer(cuda=[state(1), state(42)]), path)
    status, message = run("rand", "--shape=3", "--state", path)
    assert (status, message.startswith("shardrand: --device: is required")) == (2, True)

    command = [COMMAND, "rand", "--shape=3", "--state", path, "--device=1", "-o", "-"]
    assert subprocess.check_output(command) == oracle.rand(42, 3, offset=8).tobytes()
