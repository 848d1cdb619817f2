"""Checks that a wheel can be copied to another machine: check_wheel.py WHEEL"""

import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

wheel = Path(sys.argv[1])
assert "-manylinux" in wheel.name
assert "-cp312-abi3-" in wheel.name or sys.version_info < (3, 12)

with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
    (metadata,) = [name for name in archive.namelist() if name.endswith("/METADATA")]
    assert (Path(__file__).parents[2] / "README.md").read_bytes() in archive.read(metadata)

    # auditwheel adds a copy of any library that is not the system's own.
    libraries = [name for name in archive.namelist() if re.search(r"\.so\b", name)]
    assert len(libraries) == 1, libraries
    command = ["nm", "-D", "--defined-only", "-j", archive.extract(libraries[0], folder)]
    exported = subprocess.check_output(command, text=True).split()
    assert exported == ["PyInit__core"], exported
