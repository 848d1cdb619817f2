"""Prints the rows of host.txt for the installed PyTorch. The file joins those of several builds."""

import hashlib
import platform

import torch

ROWS, TRANSPOSED = (255, 1), (1, 257)
# The distribution, its parameters, the dtype, and the strides of a 257x255 tensor.
OPS: list[tuple[str, tuple[float, ...], str, tuple[int, int]]] = [
    *(
        (name, parameters, dtype, ROWS)
        for name, parameters in (("uniform", (-0.3, 0.9)), ("normal", (0.3, 0.7)))
        for dtype in ("float32", "float64", "float16", "bfloat16")
    ),
    ("uniform", (1, 1.0001), "float32", TRANSPOSED),
    ("normal", (0.3, 0.7), "complex64", ROWS),
    ("normal", (0.3, 0.7), "float64", TRANSPOSED),
    ("normal", (0.3, 0.7), "float16", TRANSPOSED),
    ("random", (-5, 100), "int8", ROWS),
    ("random", (0, 2**30), "int64", ROWS),
    ("random", (-(2**40), 2**40), "float32", ROWS),
]
if platform.machine() != "x86_64" or torch.__version__ >= "2.7":
    OPS += [
        ("bernoulli", (0.3,), "bool", ROWS),
        ("exponential", (0.7,), "float64", ROWS),
        ("exponential", (0.7,), "float16", ROWS),
    ]


def raw(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.view(torch.uint8).tolist())


for name, parameters, dtype, strides in OPS:
    torch.manual_seed(42)
    torch.randn(1)  # leaves a normal in the state
    memory = torch.empty(257 * 255, dtype=getattr(torch, dtype))
    getattr(memory.as_strided((257, 255), strides), f"{name}_")(*parameters)
    print(
        "x86" if platform.machine() == "x86_64" else "arm",
        ".".join(torch.__version__.split(".")[:2]),
        name,
        " ".join(map(str, parameters)),
        dtype,
        " ".join(map(str, strides)),
        hashlib.sha256(raw(memory) + raw(torch.get_rng_state())).hexdigest()[:16],
        sep=" | ",
        end=" |\n",
    )
