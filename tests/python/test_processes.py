"""Forks and interruptions."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

import shardrand as sr


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_draws_though_another_thread_was_filling(gen: sr.Generator) -> None:
    busy, finish = threading.Event(), threading.Event()

    def fill() -> None:
        with gen._moving():  # as every fill does
            busy.set()
            finish.wait()

    thread = threading.Thread(target=fill)
    thread.start()
    busy.wait()
    child = os.fork()
    if child == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        os._exit(0 if (gen.rand(3) == oracle.rand(42, 3)).all() else 1)
    finish.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


@contextmanager
def interrupted_after(seconds: float) -> Iterator[None]:
    """Of this process's CPU time, so that the signal comes during the work."""
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_ctrl_c_stops_a_fill_before_its_end(gen: sr.Generator) -> None:
    out = np.zeros(2**31, np.uint8)
    with interrupted_after(0.01):
        gen.fill(sr.RandInt(1, 9), out, threads=1)
    assert (out[-1], gen.get_offset()) == (0, 0)


def test_ctrl_c_stops_bernoulli_before_its_end(gen: sr.Generator) -> None:
    out = np.zeros(2**31, np.uint8)
    with interrupted_after(0.01):
        gen.bernoulli(1.0, out=out)
    assert (out[-1], gen.get_offset()) == (0, 0)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_multinomial_without_an_end(gen: sr.Generator, threads: int) -> None:
    weights = np.broadcast_to(np.float32(1), (2**18, 2**24))
    with interrupted_after(0.05):
        gen.multinomial(weights, threads=threads)
    with interrupted_after(0.05):
        sr.keys.multinomial(sr.keys.split(sr.keys.key(0), 2**18), weights, threads=threads)
    assert gen.get_offset() == 0


def test_ctrl_c_stops_triton_before_its_end(monkeypatch: pytest.MonkeyPatch) -> None:
    out = np.zeros((1, 2**29), np.float32)
    monkeypatch.setattr(np, "empty", lambda *_: out)
    with interrupted_after(0.05):
        sr.triton.randn(0, np.broadcast_to(np.int32(1), 2**29))
    assert out[0, 0] != out[0, -1] == 0


def test_ctrl_c_stops_a_search_without_an_end() -> None:
    noise = np.random.default_rng(0).random(5000, np.float32)
    with interrupted_after(0.1):
        sr.identify(noise, seed=range(2**64), offset=0, threads=1)


def test_ctrl_c_stops_the_wait_for_a_permutation(gen: sr.Generator) -> None:
    out = np.zeros(2**23, np.int32)
    with interrupted_after(0.01):
        gen._native.copy().randperm(sr._memory.borrow(out).target, 1)
    assert not out.any()


@pytest.mark.parametrize("arrange", [lambda out: out, lambda out: out.T[::-1]])
def test_a_fill_in_pieces_joins_up(
    gen: sr.Generator, arrange: Callable[[np.ndarray], np.ndarray]
) -> None:
    draw = gen.draw(sr.RandInt(0, 256), (6000, 6000), dtype="uint8")
    out = draw.fill(arrange(np.empty(draw.shape, np.uint8)), threads=1)
    assert_array_equal(out[:3000], draw[:3000].numpy())
    assert_array_equal(out[3000:], draw[3000:].numpy())


def test_a_long_permutation_is_the_commands(gen: sr.Generator, tmp_path: os.PathLike[str]) -> None:
    length, path = 2**22 + 1, os.path.join(tmp_path, "order.npy")
    command = f"shardrand randperm --seed=42 --gpu=a100 --shape={length} -o".split()
    assert sr._core.run_command([word.encode() for word in (*command, path)]) == 0
    assert_array_equal(gen.randperm(length), np.load(path))
    assert gen.get_offset() > length
