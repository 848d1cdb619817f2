import os

import pytest

import shardrand as sr

# For a few tiny kernels, Inductor would spend most of its time on getting ready.
os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "0")
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
os.environ.setdefault("TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS", "0")


@pytest.fixture
def gen():
    return sr.Generator(42, gpu="a100", torch="2.14")


@pytest.fixture
def twin():
    """Starts where `gen` does."""
    return sr.Generator(42, gpu="a100", torch="2.14")
