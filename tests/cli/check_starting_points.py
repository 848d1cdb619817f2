"""Checks the command against GPU sizes, drivers' names and a tensor that come from real GPUs.

Usage: check_starting_points.py COMMAND REFERENCE_FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def main(command: str, folder: Path) -> None:
    def run(*arguments: str) -> Any:
        return json.loads(subprocess.check_output([command, *arguments, "--json"]))

    def rows(name: str) -> list[Any]:
        return [json.loads(line) for line in (folder / name).read_text().splitlines()]

    dry_run = ["rand", "--seed=0", "--shape=1", "--dry-run", "--gpu"]
    sizes = {row["name"]: row["gpu"] for row in rows("gpu_names.jsonl")}
    for row in rows("gpus.jsonl"):
        if "ambiguous" in row:
            refusal = subprocess.run([command, *dry_run, row["name"]], capture_output=True)
            assert ", ".join(map(str, row["ambiguous"])) in refusal.stderr.decode(), row
        else:
            size = row["vendor"].lower(), row["sm_count"], row["max_threads_per_sm"]
            sizes[row["name"]] = ":".join(map(str, size))
    for name, size_text in sizes.items():
        assert run(*dry_run, name)["gpu"] == size_text, name

    (match,) = run("identify", str(folder / "cuda_randn_seed200.npy"))["matches"]
    found = match["sampler"], match["seed"], match["offset"], match["gpus"], match["exact"]
    assert found == ("randn", 200, 0, ["rtx-5090", "rtx-5090d", "rtx-5090d-v2"], True), match
    print(f"{len(sizes)} GPU names and a saved tensor agree")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
