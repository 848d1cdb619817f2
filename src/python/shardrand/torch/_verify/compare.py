"""Compares shardrand with the installed PyTorch on its GPU: the bits, and the offset afterwards."""

import importlib.util
import math
import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from ... import _core, keys
from ..._distributions import AttentionMask, Bits, Geometric, Normal, RandInt, Uniform
from ..._generator import Generator
from ..._shard import Shard
from .._ops.capability import sizes_of_gpu
from . import state_ops
from .cases import CHECKS, OFFSET, SEED, Case


class Mismatch(Exception):
    """Our values or our offset differ from PyTorch's."""


class Skip(Exception):
    """The check cannot run here."""


@dataclass(frozen=True)
class Card:
    """PyTorch's GPU."""

    name: str
    gpu: str  # as `Generator` takes it
    device: str
    generator: Any  # the one that PyTorch's ops draw from there
    release: str = "installed"  # whose rules it is held to

    @staticmethod
    def current(release: str = "installed") -> "Card":
        if not torch.cuda.is_available():
            raise RuntimeError(f"verify: PyTorch {torch.__version__} sees no GPU")
        index = torch.cuda.current_device()
        facts = torch.cuda.get_device_properties(index)
        toolkit = "HIP" if torch.version.hip else "CUDA"
        return Card(
            f"{facts.name} ({toolkit} {torch.version.hip or torch.version.cuda})",
            sizes_of_gpu(facts),
            f"cuda:{index}",
            torch.cuda.default_generators[index],
            release,
        )

    @property
    def is_amd(self) -> bool:
        return self.gpu.startswith("amd")

    @property
    def backend(self) -> str:
        return "hip" if self.is_amd else "cuda"

    @property
    def wave(self) -> int:
        return math.prod(map(int, self.gpu.split(":")[1:]))

    def twin(self) -> Generator:
        return Generator(SEED, gpu=self.gpu, torch=self.release).set_offset(OFFSET)


def chosen_checks(only: str | None) -> list[str]:
    known = [*CHECKS, *_CHECKS_OF_OPS]
    names = [name for name in known if only is None or f"{name}/".startswith(f"{only}/")]
    if not names:
        raise ValueError(f"--only: expected one of {', '.join(known)}, got {only!r}")
    return names


def verify(card: Card, checks: list[str], backend: str | None = None) -> bool:
    """Prints a report, and returns whether it has a pass and no failure."""
    start = time.monotonic()
    card.twin()  # refuses a PyTorch whose rules are unknown
    backends = [backend] if backend else ["cpu", card.backend]
    obstacles = {name: _obstacle(card, name) for name in backends}
    if backend and obstacles[backend]:
        raise RuntimeError(f"--backend {obstacles[backend]}")

    print(f"shardrand {_core.version}, Python {platform.python_version()}, {platform.platform()}")
    print(f"PyTorch {torch.__version__} on {card.name}, {card.gpu}\n")
    verdicts = []
    for name, obstacle in obstacles.items():
        if obstacle:
            _print_line("skipped", name, "every check", obstacle)
        else:
            verdicts += [_run_check(card, name, check) for check in checks]
    passed, failed = verdicts.count("ok"), verdicts.count("FAILED")
    print(f"\n{passed} passed, {failed} failed, in {time.monotonic() - start:.1f} s")
    return passed > 0 and failed == 0


def _obstacle(card: Card, backend: str) -> str | None:
    if backend == "cpu":
        return None
    if backend != card.backend:
        return f"{backend}: PyTorch's GPU takes {card.backend}"
    try:
        card.twin().fill(Uniform(), torch.empty(1, device=card.device))
    except RuntimeError as error:
        # Anything but a back end that was left out is a failure, which the checks will show.
        return str(error) if "this build has no" in str(error) else None
    return None


def _print_line(verdict: str, backend: str, check: str, text: str) -> None:
    print(f"{verdict:<8}{backend:<5}{check:<29} " + text.replace("\n", "\n" + 8 * " "), flush=True)


def _comparisons(card: Card, backend: str, check: str) -> Iterator[tuple[Callable[[], bool], str]]:
    """Each tells whether its values had to be exact, and comes with words for what it draws."""
    if check in _CHECKS_OF_OPS:
        for name, pair in state_ops.PAIRS.items():
            yield partial(_CHECKS_OF_OPS[check], card, backend, pair), f"ops: {name}"
        return
    for case in CHECKS[check](card.wave):
        command = _command(card, backend, case) if case.sampler.command else ""
        yield partial(_compare, card, backend, case), command


def _run_check(card: Card, backend: str, check: str) -> str:
    exact = close = 0
    for comparison, drawn in _comparisons(card, backend, check):
        try:
            is_exact = comparison()
        except (Skip, torch.cuda.OutOfMemoryError) as reason:
            _print_line("skipped", backend, check, str(reason).partition(". ")[0])
            return "skipped"
        except Exception as error:  # whatever PyTorch raises, the other checks must still run
            cause = error if isinstance(error, Mismatch) else f"{type(error).__name__}: {error}"
            again = f"python -m shardrand.torch verify --backend {backend} --only {check}"
            source = f"\nin: {drawn}" if drawn else ""
            report = f"{cause}{source}\nto reproduce: {again}"
            _print_line("FAILED", backend, check, report)
            return "FAILED"
        exact, close = exact + is_exact, close + (not is_exact)
    loosely = f"; {close} that have no exact model are close" if close else ""
    _print_line("ok", backend, check, f"{exact} draws equal PyTorch's{loosely}")
    return "ok"


def _require_support(card: Card, backend: str, case: Case) -> None:
    sampler = case.sampler
    if sampler.keyed:
        name = "torch.func._random"
        op = "randint_" if isinstance(sampler.distribution, RandInt | Bits) else "uniform_"
        if not importlib.util.find_spec(name) or not hasattr(importlib.import_module(name), op):
            raise Skip("this PyTorch does not draw those from keys")
    if sampler.cpu_only and backend != "cpu":
        raise Skip("only our CPU back end has this op")
    if isinstance(sampler.distribution, AttentionMask):
        if card.is_amd:
            raise Skip("AMD's attention masks are not known")
        is_old = card.device != "cpu" and torch.cuda.get_device_capability(card.device) < (8, 0)
        if is_old and sampler.distribution.kernel == "flash":
            raise Skip("this GPU has no FlashAttention")


def _compare(card: Card, backend: str, case: Case) -> bool:
    """Returns whether the values had to be exact."""
    _require_support(card, backend, case)
    theirs, their_offset = _draw_theirs(card, case)
    out = torch.empty(
        theirs.shape, dtype=theirs.dtype, device="cpu" if backend == "cpu" else card.device
    )
    out.view(torch.uint8).fill_(0xA5)  # reused memory may hold the right values already
    our_offset = _draw_ours(card, case, out)
    bound = _bound(card, backend, case)
    are_counts = isinstance(case.sampler.distribution, Geometric)
    _require_agreement(out.to(card.device), theirs, bound, are_counts)
    _require_offset(our_offset, their_offset)
    return bound is None


def _require_offset(ours: int, theirs: int) -> None:
    if ours != theirs:
        raise Mismatch(f"the offset moved by {ours - OFFSET}, not {theirs - OFFSET}")


def _restart(card: Card) -> None:
    card.generator.manual_seed(SEED)
    card.generator.set_offset(OFFSET)


def _state_on(device: str) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.tensor([SEED], device=device), torch.tensor([OFFSET], device=device)


def _compare_eager_op(card: Card, backend: str, pair: state_ops.Pair) -> bool:
    device = "cpu" if backend == "cpu" else card.device
    is_exact = not (pair.is_close_on_amd and card.is_amd and backend == "cpu")
    _restart(card)
    seed, offset = _state_on(device)
    inputs = state_ops.inputs(card.wave, device), state_ops.inputs(card.wave, card.device)
    for our_input, their_input in zip(*inputs, strict=True):
        theirs = pair.theirs(their_input)
        ours, offset = pair.ours(our_input, seed, offset, gpu=card.gpu, torch=card.release)
        if is_exact:
            _require_agreement(ours.to(card.device), theirs)
        elif ours.is_floating_point():
            _require_agreement(ours.to(card.device), theirs, max(torch.finfo(ours.dtype).eps, 1e-4))
        _require_offset(int(offset), card.generator.get_offset())
    return is_exact


def _compare_captured_op(card: Card, backend: str, pair: state_ops.Pair) -> bool:
    """Each replay of a graph gives what PyTorch's next eager call does."""
    if backend == "cpu":
        raise Skip("only a GPU's work is captured")
    _restart(card)
    seed, offset = _state_on(card.device)
    input = state_ops.inputs(card.wave, card.device)[2]
    call = partial(pair.ours, input, seed, offset, gpu=card.gpu, torch=card.release)
    call()  # A kernel is loaded by its first launch.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        ours, following = call()
        offset.copy_(following)
    for _ in range(3):
        graph.replay()
        _require_agreement(ours, pair.theirs(input))
        _require_offset(int(offset), card.generator.get_offset())
    return True


_CHECKS_OF_OPS = {"ops/eager": _compare_eager_op, "ops/graph": _compare_captured_op}


def _draw_theirs(card: Card, case: Case) -> tuple[torch.Tensor, int]:
    _restart(card)
    strides = case.strides or torch.empty(case.shape, device="meta").stride()
    empty = torch.empty_strided(case.shape, strides, dtype=case.dtype, device=card.device)
    whole = case.sampler.run_op(empty)
    part = _part_of(whole, case.shard) if case.shard else whole[:: case.step]
    return part.contiguous(), card.generator.get_offset()


def _part_of(tensor: torch.Tensor, shard: Shard) -> torch.Tensor:
    """Cut out by PyTorch alone, from a tensor that divides evenly."""
    coordinates = np.unravel_index(shard.rank, shard.mesh)
    for placement, ranks, at in zip(shard.placements, shard.mesh, coordinates, strict=True):
        if placement == "R":
            continue
        dim, _, splits = placement.lstrip("S").partition(":")
        pieces = tensor.chunk(int(splits or 1), int(dim))
        tensor = torch.cat([piece.chunk(ranks, int(dim))[int(at)] for piece in pieces], int(dim))
    return tensor


def _draw_ours(card: Card, case: Case, out: torch.Tensor) -> int:
    generator, distribution = card.twin(), case.sampler.distribution
    if distribution is None:
        assert case.sampler.ours
        case.sampler.ours(generator, out)
        return generator.get_offset()
    if case.sampler.keyed:
        assert isinstance(distribution, Uniform | Normal | RandInt | Bits)
        draw = keys.draw(keys.key(SEED), distribution, case.shape, dtype=case.dtype)
    else:
        draw = generator.draw(distribution, case.shape, dtype=case.dtype, strides=case.strides)
    (draw.shard(case.shard) if case.shard else draw[:: case.step]).fill(out)
    return generator.get_offset()


def _bound(card: Card, backend: str, case: Case) -> float | None:
    """How far apart values may lie, or None if no bit may differ."""
    sampler = case.sampler
    # Ours are portable everywhere. PyTorch's hardware logarithm is off by up to 2^-21.4, which the
    # square root turns into 2^-10.2 where the radius is near 0.
    is_keyed_normal = sampler.keyed and isinstance(sampler.distribution, Normal)
    close = sampler.close_on_amd if card.is_amd else sampler.close_on_nvidia
    if not is_keyed_normal and (backend != "cpu" or case.dtype not in close):
        return None
    if isinstance(sampler.distribution, Geometric):
        return 1
    step = torch.finfo(case.dtype).eps
    return 1e-12 if step < 1e-12 else max(step, 1e-3 if is_keyed_normal else 1e-4)


def _require_agreement(
    ours: torch.Tensor, theirs: torch.Tensor, bound: float | None = None, are_counts: bool = False
) -> None:
    dims = ours.ndim
    if ours.is_complex():
        ours, theirs = torch.view_as_real(ours), torch.view_as_real(theirs)
    integer = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[ours.element_size()]
    wrong = ours.view(integer) != theirs.view(integer)
    if bound is not None:
        a, b = ours.double(), theirs.double()
        # Reals as angles, because near a tangent's pole even the sign is in doubt.
        distance = a - b if are_counts else (a.atan() - b.atan()).sin()
        wrong &= ~(distance.abs() <= bound)
    if not wrong.any():
        return
    first = tuple(wrong.nonzero()[0].tolist())

    def text(tensor: torch.Tensor) -> str:
        size = tensor.element_size()
        bits = int(tensor.view(integer)[first]) % 256**size
        return f"{tensor[first].item()} (0x{bits:0{2 * size}x})"

    raise Mismatch(f"element {list(first[:dims])} is {text(ours)}, not {text(theirs)}")


def _command(card: Card, backend: str, case: Case) -> str:
    def listed(items: tuple[object, ...]) -> str:
        return ",".join(map(str, items))

    words = ["shardrand", case.sampler.command, *case.sampler.options()]
    words.append(f"--key {SEED}" if case.sampler.keyed else f"--seed {SEED} --offset {OFFSET}")
    words.append(f"--dtype {str(case.dtype).removeprefix('torch.')} --shape {listed(case.shape)}")
    if case.strides:
        words.append(f"--strides {listed(case.strides)}")
    if case.step > 1:
        words.append(f"--slice ::{case.step}")
    if shard := case.shard:
        words.append(f"--mesh {listed(shard.mesh)} --placements {listed(shard.placements)}")
        words.append(f"--rank {shard.rank} --single-device")
    words.append(f"--gpu {card.gpu} --torch {card.twin().torch} --backend {backend}")
    return " ".join(words)
