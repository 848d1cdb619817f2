"""Run in a new environment, before the tests' own packages are added to it."""

import sys
from importlib.util import find_spec
from pathlib import Path

import oracle

import shardrand

assert find_spec("torch") is None
assert Path(shardrand.__file__).is_relative_to(sys.prefix)
assert Path(shardrand.__file__).with_name("py.typed").exists()
assert (shardrand.Generator(42, gpu="a100").rand(9) == oracle.rand(42, 9)).all()
assert shardrand.keys.normal(shardrand.keys.key(0), 2, 3).shape == (2, 3)
