"""SHA-256 of tensors that a real H100 drew, each first after seeding.

The hashes are from tests/native/rng_golden.json of torch-mojo-backend, at commit a00d713e.
"""

import hashlib

import shardrand as sr

SEED = 20260914


def generator():
    return sr.Generator(SEED, gpu="NVIDIA H100 80GB HBM3", torch="2.14")


def sha256(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


HASHES = {
    "rand": "5b58951c106de484ffd5a636fa7ae689b9db9b25bc1834e2b558ddd47c563fb1",
    "rand float64": "64ca24deff0b51f5365be41dec1c1d852b1b6c36b09027b898120c5860214b79",
    "rand bfloat16": "a146c684b952e12418c3388e689d7b42146a73671b765d7a90a2ad9c70e180f7",
    "uniform": "a98fddad19c58b8153d827fe0d0c364067e302fe9307971130430e3973591237",
    "transposed": "680288cfd97494870096b151c9b774b64c5b234fa675cf700f3ed5b62e1e4815",
    "randn": "098d068764a7a8185c2c03aa4a4fc8944370341613e2962e55e773659bdaa3f7",
    "randn float16": "5d338de820d744ef251262ff44dfcaec38b07f4e79e3e6ede5864281dee31d74",
    "randint": "d50ee37a2cb243929e1285ee713e250bf2092eebf8caf2aec2a0cb3f094fcd95",
    "random": "cba6952ef6bf17e76298d3c021ca9c881ce531eab1d5f9a5ae150092d0974e81",
    "bernoulli": "774014839f947ac207992973d8af1280b7fa8e3db26032e046386db122d69506",
    "exponential": "7eda3f3784d6035a3a12af78473f5e390b031d76ff8389cc39ae2c8bbc23b86a",
    "geometric": "71b3befe4d527fbe6ba9df4b37cb113bd2baf97f684095dedd9fb99b77d1210e",
    "dropout 1000": "cea0af89a23628b409ebcce4aae052769c2aed70666c858d1d8ab2b15f28bfe0",
    "dropout 1001": "bb2a1a4c258e42c05e7d498e34711b2b96e3958d249cbc5dbf44138835bbbfe7",
    "dropout 1024": "b9276b4b8f9c83a6464ad3d3101306ff3d16020614da8b12b137398b9599dbd3",
    "dropout 500": "cf5b46b6f298b190cf1867d234af3075040eba558588cdbaa3a81e63e64966c5",
}
