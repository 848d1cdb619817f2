"""`python -m shardrand.torch verify`"""

import argparse
import sys

from ._verify import compare


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m shardrand.torch")
    verify = parser.add_subparsers(dest="command", required=True).add_parser(
        "verify", help="check shardrand against the installed PyTorch, on its current GPU"
    )
    verify.add_argument(
        "--backend", choices=("cpu", "cuda", "hip"), help="only this one of ours, which must run"
    )
    verify.add_argument("--only", metavar="CHECK", help="only this check, or this group of them")
    arguments = parser.parse_args()
    try:
        checks = compare.chosen_checks(arguments.only)
    except ValueError as error:
        verify.error(str(error))
    try:
        return int(not compare.verify(compare.Card.current(), checks, arguments.backend))
    except (RuntimeError, ValueError) as error:
        print(f"shardrand: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
