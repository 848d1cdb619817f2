import pytest

import shardrand as sr


@pytest.fixture
def gen():
    return sr.Generator(42, gpu="a100", torch="2.14")


@pytest.fixture
def twin():
    """Starts where `gen` does."""
    return sr.Generator(42, gpu="a100", torch="2.14")
