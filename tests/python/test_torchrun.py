import os
import subprocess
import sys
from pathlib import Path

import pytest


def torchrun(ranks, script, *arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    interface = "lo0" if sys.platform == "darwin" else "lo"
    return subprocess.run(
        [*launcher, *loopback, Path(__file__).with_name(script), *arguments],
        env=os.environ | {"GLOO_SOCKET_IFNAME": interface, "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()


@pytest.mark.parametrize(("ranks", "layouts"), [(2, ["2x1", "1x2"]), (3, ["3x1"]), (4, ["2x2"])])
def test_a_sharded_transformer_starts_from_the_weights_of_one_process(ranks, layouts):
    reports = {f"{layout} matches on rank {rank}" for layout in layouts for rank in range(ranks)}
    assert reports <= set(torchrun(ranks, "sharded_init.py", *layouts))


def test_pytorchs_own_traps_are_as_documented():
    reports = {f"as documented on rank {rank}" for rank in range(2)}
    assert reports <= set(torchrun(2, "dtensor_traps.py"))
