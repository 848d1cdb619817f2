"""`python -m shardrand.torch replay`, `record` and `verify`."""

import argparse
import os
import runpy
import sys
import threading
from contextlib import AbstractContextManager, ExitStack
from typing import get_args

from .._profile import DEFAULT_TORCH
from . import record, replay
from ._state import Attention
from ._verify import compare


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m shardrand.torch")
    add = parser.add_subparsers(dest="command", required=True).add_parser

    replaying = add("replay", help="run a GPU's script on the CPU, with that GPU's random values")
    replaying.add_argument("--gpu", required=True, help="the original run's, such as a100")
    replaying.add_argument(
        "--torch", default=DEFAULT_TORCH, metavar="RELEASE", help='its PyTorch, or "installed"'
    )
    replaying.add_argument(
        "--attention", choices=get_args(Attention), help="overrule the kernel that PyTorch picks"
    )
    recording = add("record", help="run a script as it is, and write down each of its draws")
    for command in replaying, recording:
        command.add_argument(
            "--trace", required=command is recording, metavar="FILE", help="for `shardrand diff`"
        )
        command.add_argument("script")
        command.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")

    verify = add("verify", help="check shardrand against the installed PyTorch, on its current GPU")
    verify.add_argument(
        "--backend", choices=("cpu", "cuda", "hip"), help="only this one of ours, which must run"
    )
    verify.add_argument("--only", metavar="CHECK", help="only this check, or this group of them")
    verify.add_argument(
        "--torch", default="installed", metavar="RELEASE", help="the rules to hold PyTorch to"
    )
    return parser


def _run(script: str, arguments: list[str]) -> str | int | None:
    """Runs the script as `python` would, and returns its exit status."""
    sys.argv[:] = script, *arguments
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    status = None
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as exit:
        status = exit.code
    threading._shutdown()  # type: ignore[attr-defined]  # The script's threads may still draw.
    return status


def _run_inside(
    context: AbstractContextManager[object], options: argparse.Namespace
) -> str | int | None:
    with ExitStack() as stack:
        try:
            os.stat(options.script)  # A misspelt name must not cost the earlier trace.
            stack.enter_context(context)
        except (OSError, RuntimeError, ValueError) as error:
            print(f"shardrand: {error}", file=sys.stderr)
            return 2
        return _run(options.script, options.arguments)


def main() -> str | int | None:
    parser = _parser()
    options = parser.parse_args()
    if options.command == "record":
        return _run_inside(record(options.trace), options)
    if options.command == "replay":
        context = replay(
            options.gpu, options.torch, attention=options.attention, trace=options.trace
        )
        return _run_inside(context, options)
    try:
        checks = compare.chosen_checks(options.only)
    except ValueError as error:
        parser.error(str(error))
    try:
        return int(not compare.verify(compare.Card.current(options.torch), checks, options.backend))
    except (RuntimeError, ValueError) as error:
        print(f"shardrand: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
