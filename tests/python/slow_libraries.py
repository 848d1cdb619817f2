"""What needs a download, or a large package. `./dev test --all` runs it."""

from contextlib import nullcontext

import oracle
import pytest
import torch
from megatron.core.tensor_parallel.random import CudaRNGStatesTracker, checkpoint
from numpy.testing import assert_array_equal
from torch.nn import functional as F
from transformers import AutoTokenizer, GPT2LMHeadModel

from shardrand.torch import mode, on_gpu


def test_gpt2_samples_what_transformers_expects_of_cuda(gen):
    """The prompt and the tokens are those of `test_gpt2_sample` in Transformers' own tests."""
    model = GPT2LMHeadModel.from_pretrained("openai-community/gpt2")
    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    prompt = tokenizer("Today is a nice day and", return_tensors="pt")
    with mode(gen, where="gpu"), on_gpu():
        torch.manual_seed(0)
        tokens = model.generate(**prompt, do_sample=True, max_length=20)
    expected = [611, 345, 836, 470, 760, 1997, 546, 262, 1181, 286, 711, 1141, 534, 9912]
    assert tokens[0, 6:].tolist() == expected


@pytest.mark.parametrize("where", ["all", "gpu"])
def test_megatrons_tracker_keeps_its_streams_apart(gen, where):
    with mode(gen, where=where), on_gpu() if where == "gpu" else nullcontext():
        tracker = CudaRNGStatesTracker()
        tracker.add("model-parallel-rng", 2760)
        for offset in (0, 4):
            with tracker.fork():
                assert_array_equal(torch.rand(3), oracle.rand(2760, 3, offset))
            assert_array_equal(torch.rand(3), oracle.rand(42, 3, offset))


def test_megatrons_checkpoint_recomputes_the_same_mask(gen):
    x = torch.ones(64, requires_grad=True)
    with mode(gen, where="gpu"), on_gpu():
        checkpoint(F.dropout, False, x).sum().backward()
    assert_array_equal(x.grad, 2 * oracle.dropout_mask(42, 64, 0.5, 4))
