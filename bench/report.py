"""Turns the measurements of `./dev bench` into results.md.

Usage: report.py MEASUREMENTS_FOLDER OUTPUT_FOLDER
"""

import json
import platform
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

SMALL, LARGE = 2**16, 2**24
SIZES = {SMALL: "2^16", 2**20: "2^20", LARGE: "2^24"}
INSTRUCTION_SETS = {"AVX3": "AVX-512"}  # where Highway's name is not the usual one

Rates = dict[str, float]  # in Gvalues/s, by case


def case(path: str, dtype: str = "float32", size: int = LARGE, threads: int = 1) -> str:
    return f"{path}/{dtype}/{size}/{threads}"


@dataclass(frozen=True)
class Comparison:
    label: str
    ours: str
    peer: str
    peer_label: str


def beside_mkl(suffix: str) -> list[Comparison]:
    """`suffix` is "-avx2" for the run that holds both to AVX2."""
    rows = [
        ("Uniform", "rand", "float32", LARGE),
        ("Normal, exact", "randn", "float32", LARGE),
        ("Normal, portable", "randn-portable", "float32", LARGE),
        ("Keyed uniform", "key-rand", "float32", LARGE),
        ("Keyed normal", "key-randn", "float32", LARGE),
        ("Uniform", "rand", "float64", LARGE),
        ("Normal", "randn", "float64", LARGE),
        ("Uniform", "rand", "float32", SMALL),
        ("Normal, exact", "randn", "float32", SMALL),
        ("Keyed uniform", "key-rand", "float32", SMALL),
    ]
    cpu, mkl = f"cpu{suffix}", f"mkl{suffix}"
    columns, eighth = "an eighth of the columns of 4096x14336", 4096 * 14336 // 8
    stand_ins = [
        ("Normal, exact, bfloat16, 2^24", case(f"{cpu}/randn", "bfloat16"), "randn"),
        (f"Uniform, {columns}", case(f"{cpu}/rand-columns", size=eighth), "rand"),
        (f"Normal, exact, {columns}", case(f"{cpu}/randn-columns", size=eighth), "randn"),
        ("FlashAttention's mask, 2^24", case(f"{cpu}/attention-mask", "bool"), "rand"),
    ]
    return [
        Comparison(
            f"{label}, {dtype}, {SIZES[size]}",
            case(f"{cpu}/{name}", dtype, size),
            case(f"{mkl}/{name.removeprefix('key-').removesuffix('-portable')}", dtype, size),
            "oneMKL",
        )
        for label, name, dtype, size in rows
    ] + [
        Comparison(label, ours, case(f"{mkl}/{peer}"), f"oneMKL, float32 `{peer}`")
        for label, ours, peer in stand_ins
    ]


def beside_torch() -> list[Comparison]:
    floats = ["rand", "randn", "bernoulli", "exponential", "geometric", "log-normal", "cauchy"]
    floats += ["bernoulli-of-tensor", "multinomial"]
    rows = [
        *((name, "float32", LARGE) for name in floats),
        *((name, "float32", SMALL) for name in ["rand", "randn"]),
        *((name, "int64", LARGE) for name in ["randint", "random"]),
        *((name, "float64", LARGE) for name in ["randn", "exponential"]),
        ("randperm", "int64", 2**20),
    ]
    samplers = ["poisson-4", "poisson-30", "poisson-500", "gamma-0.5", "gamma-3"]
    samplers += ["binomial-10", "binomial-1000", "rrelu", "replacement"]
    mask = case("cpu/dropout-mask", "bool"), case("torch/dropout-mask")
    return [
        *(
            Comparison(
                f"`{name}`, {dtype}, {SIZES[size]}",
                case(f"cpu/{name}", dtype, size),
                case(f"torch/{name}", dtype, size),
                "PyTorch",
            )
            for name, dtype, size in rows
        ),
        Comparison(
            "`randperm` on AVX2, int64, 2^20",
            case("cpu-avx2/randperm", "int64", 2**20),
            case("torch/randperm", "int64", 2**20),
            "PyTorch",
        ),
        Comparison("`dropout-mask`, 2^24", *mask, "PyTorch, whole dropout"),
        *(
            Comparison(
                f"`{name}` from Python, float32, 2^16",
                case(f"python/{name}", "float32", SMALL),
                case(f"torch/{name}", "float32", SMALL),
                "PyTorch",
            )
            for name in samplers
        ),
    ]


def host_generator() -> list[Comparison]:
    """These give PyTorch's own values."""
    rows = [(name, "float32") for name in ["rand", "randn", "bernoulli", "exponential"]]
    rows += [("randn", "float64"), ("randint", "int64")]
    comparisons = [
        Comparison(
            f"`{name}`, {dtype}",
            case(f"host/{name}", dtype),
            case(f"torch/{name}", dtype),
            "PyTorch",
        )
        for name, dtype in rows
    ]
    for name in ["rand", "randn"]:
        ours, peer = f"host/{name}", case(f"torch/{name}")
        comparisons += [
            Comparison(f"`{name}` on AVX2", case(f"host-avx2/{name}"), peer, "PyTorch"),
            Comparison(f"`{name}` from Python", case(f"python/host-{name}"), peer, "PyTorch"),
            Comparison(f"`{name}`, float16", case(ours, "float16"), case(ours), "float32"),
            Comparison(f"`{name}`, two threads", case(ours, threads=2), case(ours), "one thread"),
        ]
    return comparisons


def awkward_layouts() -> list[Comparison]:
    rows = [
        ("A transposed 4096x4096 draw, into row-major memory", case("cpu/rand-transposed")),
        ("A channels-last 64x64x64x64 draw, likewise", case("cpu/rand-channels-last")),
        ("`[::2]`", case("cpu/rand-every-other")),
        ("A shard that owns every fourth element", case("cpu/rand-one-wide-shard")),
        ("One column of (2^20, 1000)", case("cpu/rand-column", size=2**20)),
        ("2^20 keys with 4 values each", case("cpu/key-batch-rand", size=2**22)),
        ("2^20 keys with 16 values each", case("cpu/key-batch-rand")),
    ]
    return [Comparison(*row, case("cpu/rand"), "contiguous `rand`") for row in rows] + [
        Comparison(label + on, case(f"{cpu}/{name}"), case(f"{cpu}/rand"), f"contiguous `rand`{on}")
        for label, name in [
            ("A channels-last 16x4x512x512 draw, into row-major memory", "rand-four-channels"),
            ("`[:, :2]` of (N, 3)", "rand-two-of-three"),
        ]
        for cpu, on in [("cpu", ""), ("cpu-avx2", ", on AVX2")]
    ]


def other_streams() -> list[Comparison]:
    """They have no peer on a CPU."""
    dropout = case("cpu/dropout-mask", "bool"), "`dropout-mask`"
    return [
        Comparison("Efficient attention's mask", case("cpu/attention-efficient", "bool"), *dropout),
        Comparison("Dropout on pairs, 2.16", case("cpu/dropout-pairs-2.16", "bool"), *dropout),
        Comparison(
            "Exponential, 2.16", case("cpu/exponential-2.16"), case("cpu/exponential"), "2.14's"
        ),
        *(
            Comparison(label, ours, case("cpu/key-rand"), "keyed `rand`")
            for label, ours in [
                ("Keyed `randint`", case("cpu/key-randint", "int32")),
                ("Keyed `bits`", case("cpu/bits", "int32")),
                ("A loop over `triton::rand`", case("cpu/triton-rand", size=SMALL)),
            ]
        ),
        *(
            Comparison(
                f"{label} from Python, 2^20 values",
                case(f"python/triton-{name}", size=2**20),
                case("python/key-rand", size=2**20),
                "keyed `rand` from Python",
            )
            for label, name in [
                ("`triton.rand4x`", "rand4x"),
                ("`triton.rand`", "rand"),
                ("`triton.rand` with a seed for each offset,", "seeds"),
                ("`triton.randn`", "randn"),
            ]
        ),
    ]


def headers_alone() -> list[Comparison]:
    return [
        Comparison(
            "`Serial` uniform, 2^24", case("serial/rand"), case("random123/rand"), "Random123"
        ),
        Comparison(
            "`Serial` normal, 2^24",
            case("serial/randn"),
            case("at/randn", size=SMALL),
            "a loop over `at`",
        ),
    ]


def against_ourselves(name: str) -> list[Comparison]:
    path = f"cpu/{name}"
    base = case(path)
    rows = [
        ("float16", case(path, "float16"), base, "float32"),
        ("bfloat16", case(path, "bfloat16"), base, "float32"),
        ("two threads", case(path, threads=2), base, "one thread"),
        ("2^28 elements", case(path, size=2**28), base, "2^24"),
        ("from Python", case(f"python/{name}"), base, "C++"),
    ]
    for part, shape in [("rows", (8192, 8192)), ("columns", (4096, 14336))]:
        size = shape[0] * shape[1]
        label = f"an eighth of the {part} of {shape[0]}x{shape[1]}"
        ours = case(f"{path}-{part}", size=size // 8)
        rows.append((label, ours, case(path, size=size), "the whole"))
    return [Comparison(f"`{name}`, {row[0]}", *row[1:]) for row in rows]


def best_rates(*files: Path) -> Rates:
    """The best repetition is the one that other work disturbed least."""
    rates: Rates = {}
    for file in filter(Path.exists, files):
        for run in json.loads(file.read_text())["benchmarks"]:
            if run.get("run_type") != "aggregate":
                rates[run["name"]] = max(rates.get(run["name"], 0), run["items_per_second"] / 1e9)
    return rates


def table(title: str, comparisons: list[Comparison], rates: Rates) -> str:
    lines = []
    for row in comparisons:
        if row.ours not in rates or row.peer not in rates:
            continue
        ours, peer = rates[row.ours], rates[row.peer]
        ratio = f"**{ours / peer:.{2 if ours / peer >= 0.1 else 3}f}**"
        lines.append(f"| {row.label} | {ours:.3g} | {row.peer_label} | {peer:.3g} | {ratio} |\n")
    head = "| Case | Gvalues/s | Compared with | Gvalues/s | Ratio |\n|---|--:|---|--:|--:|\n"
    return f"## {title}\n\n{head}{''.join(lines)}\n" if lines else ""


def latencies(rates: Rates) -> str:
    text = "## Small draws\n\n| Case | µs |\n|---|--:|\n"
    for label, path, size in [
        ("Draw and fill 64 uniforms", "cpu/rand", 64),
        ("Draw and fill 64 normals", "cpu/randn", 64),
        ("1,000 normals from the middle of 2^40", "cpu/randn-middle", 1000),
        ("The last 80,000 of 10^10 normals from `HostGenerator`", "host/randn-last-rows", 80000),
        ("`gen.rand(16)` from Python", "python/new-rand", 16),
        ("`torch.rand(16)`", "torch/new-rand", 16),
    ]:
        text += f"| {label} | {size / rates[case(path, size=size)] / 1e3:.2f} |\n"
    return text


def in_the_mode(measured: Path) -> str:
    text = "## In `shardrand.torch`\n\n| 64 elements | PyTorch, µs | Ours, µs |\n|---|--:|--:|\n"
    for label, (plain, ours) in json.loads(measured.read_text()).items():
        text += f"| {label} | {plain:.1f} | {ours:.1f} |\n"
    return text + "\n"


def custom_ops(measured: Path) -> str:
    text = "## `shardrand.torch.ops`\n\n"
    text += "| 64 elements | Empty custom op, µs | Ours, µs | Ratio |\n|---|--:|--:|--:|\n"
    for label, (empty, ours) in json.loads(measured.read_text()).items():
        text += f"| {label} | {empty:.1f} | {ours:.1f} | **{ours / empty:.2f}** |\n"
    return text + "\n"


def searches(suffixes: dict[str, str], rates: Rates) -> str:
    text = f"## `identify`\n\n| Million candidates a second | {' | '.join(suffixes)} |\n"
    text += "|---|" + "--:|" * len(suffixes) + "\n"
    for sampler, counted in product(["rand", "randn"], ["seeds", "offsets"]):
        cases = (case(f"identify{s}/{sampler}-{counted}", size=2**26) for s in suffixes.values())
        cells = " | ".join(f"{rates[name] * 1e3:.0f}" for name in cases)
        text += f"| `{sampler}` of unknown scale, over {counted} | {cells} |\n"
    return text + "\n"


def zen(family: int, model: int) -> str:
    if family == 25:
        return "Zen 4" if 0x10 <= model < 0x20 or 0x60 <= model < 0xB0 else "Zen 3"
    return {23: "Zen 2 or older", 26: "Zen 5"}.get(family, "an unknown generation")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    if "model name" not in fields:
        return platform.machine()
    # A virtual machine's name for an AMD processor often leaves out its generation.
    family, model = fields.get("cpu family", ""), fields.get("model", "0")
    design = f"{zen(int(family), int(model))}, " if "AMD" in fields["model name"] else ""
    return f"{fields['model name']} ({design}family {family}, model {model})"


def main(measured: Path, out: Path) -> None:
    context = json.loads((measured / "cpu.json").read_text())["context"]
    rates = best_rates(*(measured / f"{run}.json" for run in ("cpu", "avx2", "python")))
    widest = INSTRUCTION_SETS.get(context["shardrand_target"], context["shardrand_target"])
    suffixes = {"AVX2": "-avx2"} if (measured / "avx2.json").exists() else {}
    suffixes = {widest: ""} | suffixes
    peer = f" oneMKL is {context['mkl_version']}." if "mkl_version" in context else ""
    if "AVX2" in suffixes and widest != "AVX2":
        peer += (
            f" The AVX2 figures come from this {widest} machine, with both sides held to AVX2;"
            " a processor that has only AVX2 may give other ratios."
        )
    (out / "results.md").write_text(
        "# CPU results\n\n"
        "Written by `./dev bench`; [benchmarks.md](benchmarks.md) gives the method. "
        f"{processor()}, {context['num_cpus']} cores, {context['shardrand_compiler']}. "
        f"One thread and {widest} unless stated.{peer}\n\n"
        + "".join(
            table(f"Beside oneMKL, both on {instructions}", beside_mkl(suffix), rates)
            for instructions, suffix in suffixes.items()
        )
        + table("Beside PyTorch's CPU generator", beside_torch(), rates)
        + table("`HostGenerator`, 2^24 values", host_generator(), rates)
        + table("Awkward layouts", awkward_layouts(), rates)
        + table("Beside itself", against_ourselves("rand") + against_ourselves("randn"), rates)
        + table("Other streams", other_streams(), rates)
        + table("From the headers alone", headers_alone(), rates)
        + searches(suffixes, rates)
        + in_the_mode(measured / "mode.json")
        + custom_ops(measured / "ops.json")
        + latencies(rates)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
