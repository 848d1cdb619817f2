"""Python's frames: who is calling, and which of ours `torch.compile` must leave alone."""

import sys
import warnings
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, TypeVar

from torch._C._dynamo import eval_frame

Function = TypeVar("Function", bound=Callable[..., Any])

_LIBRARIES = {"torch", "shardrand", "contextlib"}


def callers() -> Iterator[FrameType]:
    """Yields the frames of the stack, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_the_programs(frame: FrameType) -> bool:
    return module_of(frame).partition(".")[0] not in _LIBRARIES


def program_frame() -> FrameType | None:
    """Returns the innermost frame outside PyTorch and shardrand. Autograd's threads have none."""
    return next((frame for frame in callers() if _is_the_programs(frame)), None)


def warn(message: str) -> None:
    """Blames the program's line."""
    levels = (level for level, frame in enumerate(callers()) if _is_the_programs(frame))
    warnings.warn(message, stacklevel=next(levels, 1))


def never_compiled(function: Function) -> Function:
    """The compiler skips the function and its callees, at none of the cost of `disable`."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    vars(function)["_torchdynamo_disable"] = True  # It does not inline the function either.
    return function
