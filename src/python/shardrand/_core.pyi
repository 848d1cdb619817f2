import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Sizes = Sequence[int]

version: str
max_dims: int
distribution_defaults: dict[str, dict[str, float | int | None]]
keyed_distributions: list[str]

class DType(enum.Enum):
    float32 = ...  # and PyTorch's other names

class Vendor(enum.Enum):
    nvidia = ...
    amd = ...

class Math(enum.Enum):
    gpu = ...
    portable = ...

class Seeding(enum.Enum):
    dtensor = ...  # and "single-device"

class Profile:
    gpu: str
    catalog_name: str | None
    inferred: list[str]
    torch: str
    math: str
    def __init__(self, gpu: str, torch: str, math: Math, /) -> None: ...

class Distribution: ...

class Shard:
    local_shape: tuple[int, ...]
    global_offset: tuple[int, ...]
    start_increment: int
    end_increment: int
    def __init__(self, shape: _Sizes, mesh: _Sizes, placements: str, rank: int, /) -> None: ...

class _Borrowed:
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    device: int | None
    on_host: bool
    def __init__(
        self,
        address: int,
        dtype: DType,
        shape: _Sizes,
        strides: _Sizes,
        vendor: Vendor | None,
        device: int,
        /,
    ) -> None: ...

class Target(_Borrowed): ...
class Input(_Borrowed): ...

class Draw:
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    increment: int
    depends_on_gpu_size: bool
    rules: tuple[int, int, int]
    def tolerance(self, profile: Profile | None, /) -> str | None: ...
    def shard(self, owner: Shard, /) -> Draw: ...
    def squeezed(self, dim: int, /) -> Draw: ...
    def slice(self, bounds: Sequence[tuple[int, int, int]], /) -> Draw: ...
    def fill(
        self, target: Target, threads: int, stream: int, inputs: Sequence[Input] = (), /
    ) -> None: ...
    def fill_at_state(
        self,
        out: int,
        strides: _Sizes,
        seed: int,
        offset: int,
        vendor: Vendor | None,
        device: int,
        threads: int,
        stream: int,
        /,
    ) -> None: ...

class Generator:
    profile: Profile
    seed: int
    offset: int
    state: bytes
    def __init__(self, profile: Profile, seed: int, /) -> None: ...
    def copy(self) -> Generator: ...
    def draw(
        self, distribution: Distribution, dtype: DType, shape: _Sizes, strides: _Sizes | None, /
    ) -> Draw: ...
    def draw_shard(
        self,
        distribution: Distribution,
        dtype: DType,
        owner: Shard,
        seeding: Seeding,
        strides: _Sizes | None,
        /,
    ) -> Draw: ...
    def sample(
        self,
        distribution: Distribution,
        dtype: DType,
        shape: _Sizes,
        allocate: Callable[[tuple[int, ...]], NDArray[Any]],
        /,
    ) -> tuple[NDArray[Any], Generator]: ...
    def randperm(self, host: Target, threads: int, /) -> None: ...
    def skip_randperm(self, dtype: DType, length: int, /) -> None: ...

class HostCpu(enum.Enum):
    x86 = 0
    arm = 1

class HostDraw:
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    increment: int
    tolerance: str | None
    def shard(self, owner: Shard, /) -> HostDraw: ...
    def squeezed(self, dim: int, /) -> HostDraw: ...
    def slice(self, bounds: Sequence[tuple[int, int, int]], /) -> HostDraw: ...
    def fill(self, target: Target, threads: int, /) -> None: ...

class HostGenerator:
    cpu: str
    torch: str
    seed: int
    state: bytes
    def __init__(self, cpu: HostCpu, torch: str, seed: int, /) -> None: ...
    def copy(self) -> HostGenerator: ...
    def draw(
        self, distribution: Distribution, dtype: DType, shape: _Sizes, strides: _Sizes | None, /
    ) -> HostDraw: ...
    def draw_shard(
        self,
        distribution: Distribution,
        dtype: DType,
        owner: Shard,
        seeding: Seeding,
        strides: _Sizes | None,
        /,
    ) -> HostDraw: ...
    def fill(self, distribution: Distribution, target: Target, threads: int, /) -> None: ...
    def sample(
        self,
        distribution: Distribution,
        dtype: DType,
        shape: _Sizes,
        allocate: Callable[[tuple[int, ...]], NDArray[Any]],
        /,
    ) -> tuple[NDArray[Any], HostGenerator]: ...
    def randperm(self, host: Target, threads: int, /) -> None: ...

def read_host_state(path: bytes, name: str | None, /) -> bytes: ...
def read_state(path: bytes, name: str | None, device: int | None, /) -> bytes: ...
def identify(
    path_or_stored: object,
    name: str | None,
    seeds: tuple[int, int] | None,
    offsets: tuple[int, int] | None,
    gpu: str | None,
    host: HostCpu | None,
    sharding: tuple[_Sizes, str, _Sizes | None, int | None] | None,
    threads: int,
    /,
) -> str: ...
def gpu_names() -> list[str]: ...
def parse_dtype(text: str, /) -> DType: ...
def numpy_has(dtype: DType, /) -> bool: ...
def make_distribution(name: str, attributes: object, /) -> Distribution: ...
def placement_names(text: str, /) -> tuple[str, ...]: ...
def find_overlaps(
    profile: Profile, dtype: DType, shape: _Sizes, mesh: _Sizes, placements: str, /
) -> list[tuple[int, int | None, int | None, int | None]]: ...
def borrow(array: object, owner_type: str, /) -> Target: ...
def borrow_input(array: object, owner_type: str, subject: str, /) -> Input: ...
def require_beside(out: Target, subject: str, input: Input, /) -> None: ...
def is_dense(shape: _Sizes, strides: _Sizes, /) -> bool: ...
def fill_list(
    draws: Sequence[Draw], targets: Sequence[Target], threads: int, stream: int, /
) -> None: ...
def bernoulli(
    generator: Generator, p: Input, out: Target, threads: int, stream: int, /
) -> None: ...
def multinomial(
    generator: Generator, weights: Input, out: Target, threads: int, stream: int, /
) -> None: ...
def multinomial_with_replacement(
    generator: Generator, weights: Input, out: Target, threads: int, deterministic: bool, /
) -> None: ...
def multinomial_of_noise(
    noise: Draw, weights: Input, out: Target, threads: int, stream: int = 0, /
) -> None: ...
def multinomial_by_row(
    generators: Sequence[Generator], weights: Input, out: Target, threads: int, stream: int, /
) -> None: ...
def multinomial_keyed(
    keys: Input, weights: Input, out: Target, threads: int, stream: int, /
) -> None: ...
def multinomial_at_states(
    profile: Profile,
    seeds: Input,
    offsets: Target,
    weights: Input,
    out: Target,
    threads: int,
    stream: int,
    /,
) -> None: ...
def erfinv(values: NDArray[np.float32], /) -> None: ...
def triton_randint(
    seeds: NDArray[np.uint64], offsets: NDArray[Any], out: NDArray[Any], /
) -> None: ...
def triton_rand(seeds: NDArray[np.uint64], offsets: NDArray[Any], out: NDArray[Any], /) -> None: ...
def triton_randn(
    seeds: NDArray[np.uint64], offsets: NDArray[Any], out: NDArray[Any], /
) -> None: ...
def fold_in(keys: NDArray[np.uint64], first: int, out: NDArray[np.uint64], /) -> None: ...
def draw_keyed(
    words: bytes, batch: _Sizes, distribution: Distribution, dtype: DType, shape: _Sizes, /
) -> Draw: ...
def draw_from_gpu_keys(
    keys: Input, distribution: Distribution, dtype: DType, shape: _Sizes, /
) -> Draw: ...
def stand_in_for_cuda(module_file: str | None, /) -> None: ...
def run_command(arguments: Sequence[bytes], /) -> int: ...
