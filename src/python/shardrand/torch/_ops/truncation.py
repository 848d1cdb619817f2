"""`nn.init.trunc_normal_` by the method of the generator's release, whichever is installed."""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, distribute_tensor

from ... import _core
from .. import _releases
from .._frames import warn
from .._state import Mode, marked
from .gathered import require_lasting_write
from .tensors import local

_FIRST_RELEASE_TO_REDRAW = (2, 12)
_REACH = 9  # no normal lies this many deviations out: Box-Muller's uniform is at least 2^-54


@dataclass(frozen=True)
class _Truncation:
    mean: float
    std: float
    a: float
    b: float
    generator: torch.Generator | None = None

    def __post_init__(self) -> None:
        mean, std, a, b = self.mean, self.std, self.a, self.b
        if not a - 2 * std <= mean <= b + 2 * std:
            warn(f"trunc_normal_: {mean=} is more than 2 std from [{a}, {b}], with {std=}")

    def cdf(self, x: float) -> float:
        return (1 + math.erf((x - self.mean) / self.std / math.sqrt(2))) / 2

    @property
    def rejects_nothing(self) -> bool:
        return self.a < self.mean - _REACH * self.std and self.mean + _REACH * self.std < self.b

    def invert(self, out: torch.Tensor, as_on_nvidia: bool = False) -> None:
        out.uniform_(2 * self.cdf(self.a) - 1, 2 * self.cdf(self.b) - 1, generator=self.generator)
        values, scale = local(out), self.std * math.sqrt(2)
        if as_on_nvidia and values.is_cpu and values.dtype != torch.float64:
            wide = values.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
            _core.erfinv(wide.numpy())
            # A GPU adds the mean in float32, where a CPU would first round it to the dtype.
            values.copy_(values.copy_(wide).mul_(scale).float().add_(self.mean))
        else:
            values.erfinv_().mul_(scale).add_(self.mean)
        out.clamp_(self.a, self.b)

    def redraw(self, out: torch.Tensor) -> None:
        pending = self._propose(out)
        while _on_any_rank(pending, out):
            fresh = torch.empty_like(out)
            rejected = self._propose(fresh)
            local(out).copy_(torch.where(pending, local(fresh), local(out)))
            pending = pending & rejected

    def _propose(self, out: torch.Tensor) -> torch.Tensor:
        """Fills all of `out`, and tells which of this rank's values are rejected."""
        if self.cdf(self.b) - self.cdf(self.a) > 0.3:
            bounds = torch.tensor([self.a, self.b], dtype=out.dtype, device="cpu")
            low, high = map(float, bounds.tolist())
            values = local(out.normal_(self.mean, self.std, generator=self.generator))
            return (values < low) | (values > high)
        peak = max(self.a, min(self.mean, self.b))
        log_peak = -0.5 * ((peak - self.mean) / self.std) ** 2
        values = local(out.uniform_(self.a, self.b, generator=self.generator))
        deviations = (values - self.mean) / self.std
        chances = local(torch.empty_like(out).uniform_(generator=self.generator))
        return chances.log_() > deviations**2 * -0.5 - log_peak


def _on_any_rank(flags: torch.Tensor, out: torch.Tensor) -> bool:
    """A DTensor's `any` would not do: on PyTorch 2.11 its truth is that of one shard."""
    found = flags.any().int()
    if isinstance(out, DTensor):
        for group in out.device_mesh.get_all_groups():
            dist.all_reduce(found, dist.ReduceOp.MAX, group)
    return bool(found)


@torch.no_grad()
def fill(
    mode: Mode, out: torch.Tensor, mean: float, std: float, a: float, b: float
) -> torch.Tensor:
    if not mode.takes(out.device, out):
        return out
    truncation = _Truncation(mean, std, a, b)
    if not _redraws(mode):
        truncation.invert(out, mode.filler.generator.gpu.startswith("nvidia"))
    elif truncation.rejects_nothing:
        out.normal_(mean, std)
    elif _sees_every_value(out):
        truncation.redraw(out)
    else:
        _redraw_the_whole(mode, truncation, out)
    return out


@torch.no_grad()
def fill_on_the_host(
    mode: Mode, out: torch.Tensor, generator: Any, mean: float, std: float, a: float, b: float
) -> torch.Tensor:
    truncation = _Truncation(mean, std, a, b, generator)
    (truncation.redraw if _redraws(mode) else truncation.invert)(out)
    return out


def differs_from_installed(mode: Mode) -> bool:
    return _redraws(mode) != (_releases.parsed(_releases.INSTALLED) >= _FIRST_RELEASE_TO_REDRAW)


def _redraws(mode: Mode) -> bool:
    return _releases.agreed(
        mode.filler.generator, "trunc_normal_", lambda release: release >= _FIRST_RELEASE_TO_REDRAW
    )


def _sees_every_value(out: torch.Tensor) -> bool:
    """How often to redraw depends on them all."""
    if out.is_meta or not isinstance(out, DTensor):
        return not out.is_meta
    mesh = out.device_mesh
    if mesh.get_coordinate() is None:
        return False
    return all(dist.get_backend(group) != "fake" for group in mesh.get_all_groups())


def _redraw_the_whole(mode: Mode, truncation: _Truncation, out: torch.Tensor) -> None:
    if isinstance(out, DTensor):
        is_in_mesh = mode.filler.shard_of(out) is not None
        if mode.filler.seeding == "dtensor":
            if not is_in_mesh:
                return
            raise NotImplementedError(
                'trunc_normal_ with seeding="dtensor" redraws until no rank has a value out of '
                "bounds, which a meta tensor or a fake process group cannot tell"
            )
    whole = torch.empty_like(
        torch.empty_strided(out.shape, out.stride(), device="meta"), dtype=out.dtype, device="cpu"
    )
    with marked(on_gpu=True):
        truncation.redraw(whole)
    if isinstance(out, DTensor) and is_in_mesh and not out.is_meta:
        require_lasting_write(out)
        part = distribute_tensor(whole, out.device_mesh, out.placements, src_data_rank=None)
        local(out).copy_(local(part))
