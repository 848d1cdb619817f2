"""Attention takes the dropout of the kernel that PyTorch would pick, or that is named."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.utils.checkpoint import checkpoint

import shardrand as sr
from shardrand.torch import mode, on_gpu
from shardrand.torch._ops.capability import capability_of

KERNELS = ["flash", "efficient", "math"]
FLASH, EFFICIENT = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION
MATH, CUDNN = SDPBackend.MATH, SDPBackend.CUDNN_ATTENTION
P = 0.3


def keep(generator, kernel, shape):
    mask = sr.DropoutMask(P) if kernel == "math" else sr.AttentionMask(P, kernel=kernel)
    return torch.from_numpy(generator.draw(mask, shape).numpy())


def inputs(*shapes, dtype=torch.float32):
    host = torch.Generator().manual_seed(1)
    return [torch.randn(shape, generator=host).to(dtype).requires_grad_() for shape in shapes]


def by_pytorch(kept, query, key, value, **options):
    """PyTorch's attention without dropout gives the weights when its values are an identity."""
    identity = torch.eye(key.size(-2), dtype=key.dtype).expand(*key.shape[:-1], -1)
    weights = F.scaled_dot_product_attention(query, key, identity, **options)
    return (weights * kept / (1 - P)) @ value.repeat_interleave(query.size(1) // key.size(1), 1)


def assert_close_with_gradients(actual, expected, leaves):
    torch.testing.assert_close(actual, expected)
    gradients = (torch.autograd.grad(out.square().sum(), leaves) for out in (actual, expected))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


BLOCKED = torch.arange(20 * 37).view(20, 37) % 3 > 0
BLOCKED[4] = False  # a row that sees nothing


@pytest.mark.parametrize(
    ("kernel", "key_shape", "options"),
    [
        *((kernel, (2, 4, 37, 8), {}) for kernel in KERNELS),
        *((kernel, (2, 4, 20, 8), {"is_causal": True, "scale": -0.7}) for kernel in KERNELS),
        ("flash", (2, 2, 37, 8), {"enable_gqa": True}),
        ("efficient", (2, 4, 37, 8), {"is_causal": True}),
        ("efficient", (2, 4, 37, 8), {"attn_mask": BLOCKED}),
        ("math", (2, 4, 37, 8), {"attn_mask": BLOCKED.float().log() + 0.5}),
    ],
)
def test_forward_and_backward(gen, twin, kernel, key_shape, options):
    leaves = inputs((2, 4, 20, 8), key_shape, key_shape)
    with mode(gen, attention=kernel):
        actual = F.scaled_dot_product_attention(*leaves, dropout_p=P, **options)
    kept = keep(twin, kernel, (2, 4, 20, key_shape[2]))
    assert_close_with_gradients(actual, by_pytorch(kept, *leaves, **options), leaves)
    assert gen.get_offset() == twin.get_offset()


@pytest.mark.parametrize("query", [torch.ones(2, 3, 4, 8), torch.ones(2, 4, 3, 8).transpose(1, 2)])
@pytest.mark.parametrize(
    ("kernel", "op"),
    [
        ("flash", torch.ops.aten._scaled_dot_product_flash_attention),
        ("efficient", lambda *x: torch._scaled_dot_product_efficient_attention(*x, None, False)),
    ],
)
def test_the_output_lies_in_memory_as_the_kernels_does(gen, kernel, op, query):
    with mode(gen, attention=kernel):
        actual = F.scaled_dot_product_attention(query, query, query, dropout_p=P)
    assert actual.stride() == op(*[query.to("meta")] * 3)[0].stride()


def test_function_transforms(gen, twin):
    def attend(x):
        return F.scaled_dot_product_attention(x, x, x, dropout_p=P).square().sum()

    (x,) = inputs((1, 2, 4, 8))
    with mode(twin, attention="flash"):
        attend(x).backward()
    with mode(gen, attention="flash"):
        torch.testing.assert_close(torch.func.grad(attend)(x), x.grad)
        with pytest.raises(NotImplementedError, match="vmap"):
            torch.vmap(attend, randomness="different")(x[None])


def mask_of(dtype=torch.float32, shape=(1, 2, 16, 16), **options):
    zeros, identity = torch.zeros(shape, dtype=dtype), torch.eye(16, dtype=dtype).expand(shape)
    return F.scaled_dot_product_attention(zeros, zeros, identity, dropout_p=P, **options)


@pytest.mark.parametrize("kernel", KERNELS)
def test_sixteen_bits_keep_their_dtype_and_take_the_same_mask(gen, twin, kernel):
    with mode(gen, attention=kernel):
        outputs = [mask_of(torch.float16)]
        with torch.autocast("cpu", torch.bfloat16):
            outputs.append(mask_of())
    for output, dtype in zip(outputs, (torch.float16, torch.bfloat16), strict=True):
        expected = keep(twin, kernel, output.shape) / 16 / (1 - P)
        torch.testing.assert_close(output, expected.to(dtype), rtol=0, atol=0)


@pytest.mark.parametrize("kernel", KERNELS)
def test_multi_head_attention(gen, twin, kernel):
    layer, (x,) = nn.MultiheadAttention(8, 2, P, batch_first=True), inputs((3, 5, 8))
    with mode(gen, attention=kernel):
        actual, _ = layer(x, x, x, need_weights=False)
    projected = F.linear(x, layer.in_proj_weight, layer.in_proj_bias)
    heads = projected.view(3, 5, 3, 2, 4).permute(2, 0, 3, 1, 4)
    attended = by_pytorch(keep(twin, kernel, (3, 2, 5, 5)), *heads)
    assert_close_with_gradients(actual, layer.out_proj(attended.transpose(1, 2).flatten(2)), x)


@pytest.mark.parametrize(
    ("attention", "backends", "dtype", "kernel"),
    [
        (None, [FLASH], torch.float32, "flash"),
        ("flash", [EFFICIENT], torch.float16, "efficient"),
        ("efficient", [MATH], torch.float32, "math"),
        ("efficient", [FLASH, EFFICIENT], torch.float16, "efficient"),
        ("flash", [EFFICIENT, MATH], torch.float16, "efficient"),
        (None, [FLASH, EFFICIENT], torch.float32, "efficient"),
        (None, [FLASH, MATH], torch.float32, "math"),
    ],
)
def test_sdpa_kernel_is_heeded(gen, twin, attention, backends, dtype, kernel):
    with mode(gen, attention=attention), sdpa_kernel(backends):
        kept = mask_of(dtype) > 0
    assert torch.equal(kept, keep(twin, kernel, kept.shape))


def test_its_priority_is_heeded(gen, twin):
    with mode(gen, attention="flash"), sdpa_kernel([EFFICIENT, FLASH], set_priority=True):
        kept = mask_of(torch.float16) > 0
    assert torch.equal(kept, keep(twin, "efficient", kept.shape))


@pytest.mark.parametrize(
    ("release", "options", "kernel"),
    [
        ("2.14", {"attn_mask": torch.zeros(16, 16)}, "efficient"),
        ("2.14", {"shape": (1, 1, 2, 16, 16)}, "math"),
        ("2.13", {"shape": (2, 16, 16)}, "math"),
    ],
)
def test_what_flash_cannot_take_goes_to_the_next_kernel(release, options, kernel):
    gen, twin = (sr.Generator(42, gpu="a100", torch=release) for _ in range(2))
    with mode(gen, attention="flash"):
        kept = mask_of(torch.float16, **options) > 0
    assert torch.equal(kept.flatten(), keep(twin, kernel, (1, 2, 16, 16)).flatten())


HEADS = torch.zeros(2, 4, 8, 8)


@pytest.mark.parametrize(
    ("named", "release", "arguments", "kernel"),
    [
        ("efficient", "2.13", {"key": HEADS[:, :2], "enable_gqa": True}, "math"),
        ("efficient", "2.14", {"key": HEADS[:, :2], "enable_gqa": True}, "efficient"),
        ("flash", "2.13", {"key": HEADS[:, :2], "enable_gqa": True}, "flash"),
        ("flash", "2.13", {"key": HEADS[:, :1]}, "math"),
        ("flash", "2.14", {"key": HEADS[:, :1]}, "flash"),
        ("efficient", "2.14", {"key": HEADS[:1]}, "math"),
        ("flash", "2.14", {"key": HEADS.mT}, "math"),
        ("efficient", "2.14", {"attn_mask": torch.zeros(8, 8).T}, "math"),
        ("efficient", "2.14", {"value": HEADS[..., :6]}, "math"),
        ("flash", "2.14", {"value": HEADS[..., :4]}, "efficient"),
    ],
)
def test_shapes_decide_the_kernel_as_on_a_gpu(named, release, arguments, kernel):
    gen, twin = (sr.Generator(42, gpu="a100", torch=release) for _ in range(2))
    key = arguments.get("key", HEADS)
    with mode(gen, attention=named):
        F.scaled_dot_product_attention(HEADS, **{"key": key, "value": key} | arguments, dropout_p=P)
    keep(twin, kernel, HEADS.shape)
    assert gen.get_offset() == twin.get_offset()  # each kernel has its own increment


def test_release_2_14_takes_three_dims_for_a_batch_of_one(gen, twin):
    with mode(gen, attention="flash"):
        kept = mask_of(shape=(2, 16, 16)) > 0
    assert torch.equal(kept, keep(twin, "flash", (1, 2, 16, 16))[0])


def kernel_picked(gpu, release="2.14", named=None, dtype=torch.bfloat16, p=0.1, width=8, start=0):
    """Each kernel moves the generator by an amount of its own."""
    gen = sr.Generator(42, gpu=gpu, torch=release)
    x = torch.zeros(start + 15 * width, dtype=dtype, requires_grad=True)[start:].view(1, 3, 5, -1)
    with mode(gen, attention=named):
        F.scaled_dot_product_attention(x, x, x, dropout_p=p)
    return {3 * 32: "flash", 3 * 5 * 5 + 1: "efficient", 4: "math"}[gen.get_offset()]


@pytest.mark.parametrize(
    ("gpu", "options", "kernel"),
    [
        ("a100", {}, "flash"),
        ("a100", {"dtype": torch.float32}, "efficient"),
        ("a100", {"dtype": torch.float64}, "math"),
        ("a100", {"width": 224}, "flash"),
        ("a100", {"p": 0.25}, "flash"),
        ("nvidia:108:2048", {}, "flash"),
        ("t4", {}, "math"),
        ("v100", {"dtype": torch.float16}, "efficient"),
        ("t4", {"dtype": torch.float16, "named": "flash"}, "efficient"),
        ("t4", {"dtype": torch.float32, "width": 6}, "efficient"),
        ("a100", {"dtype": torch.float32, "width": 6}, "math"),
        ("rtx-4090", {"width": 192}, "flash"),
        ("rtx-4090", {"width": 224, "named": "flash"}, "efficient"),
        ("rtx-5090", {"width": 256}, "efficient"),
        ("h100-sxm", {"release": "2.12"}, "flash"),
        ("h100-sxm", {"release": "2.8"}, "flash"),
        ("h100-sxm", {"p": 0.25, "named": "flash"}, "flash"),
        ("a100", {"dtype": torch.float32, "start": 1, "release": "2.12"}, "efficient"),
        ("a100", {"dtype": torch.float32, "start": 1, "release": "2.13"}, "math"),
        ("nvidia:7:2048", {"dtype": torch.float32}, "efficient"),
        ("nvidia:7:2048", {"named": "flash"}, "flash"),
    ],
)
def test_the_gpu_and_the_release_decide_the_kernel(gpu, options, kernel):
    assert kernel_picked(gpu, **options) == kernel


@pytest.mark.parametrize(
    ("gpu", "options", "message"),
    [
        ("h100-sxm", {"release": "2.11"}, "cuDNN"),
        ("b200", {"p": 0.25}, "cuDNN"),
        ("nvidia:7:2048", {}, "depends on which GPU"),
    ],
)
def test_a_choice_that_cannot_be_followed_is_refused(gpu, options, message):
    with pytest.raises(NotImplementedError, match=message):
        kernel_picked(gpu, **options)


def test_each_of_nvidias_gpus_has_a_capability_that_fits_its_size():
    """The threads of a multiprocessor are from the table in CUDA's programming guide."""
    threads = {(7, 5): 1024} | dict.fromkeys(
        [(8, 6), (8, 7), (8, 9), (11, 0), (12, 0), (12, 1)], 1536
    )
    for name in sr.gpus():
        vendor, _, count = sr.Generator(0, gpu=name).gpu.split(":")
        capability = capability_of(name)
        assert (capability is None) == (vendor == "amd"), name
        assert capability is None or threads.get(capability, 2048) == int(count), name


ALL = [FLASH, EFFICIENT, MATH, CUDNN]


@pytest.mark.parametrize(
    ("attention", "backends", "options", "message"),
    [
        ("flash", [CUDNN], {"dtype": torch.float16}, "no multiple of 1/16"),
        ("flash", [FLASH], {"attn_mask": torch.zeros(16, 16)}, "flash cannot have an attn_mask"),
        ("math", ALL, {"attn_mask": torch.ones(16, 16).long()}, "attn_mask: expected bool"),
        ("math", ALL, {"attn_mask": causal_lower_right(16, 16)}, "CausalBias"),
    ],
)
def test_what_cannot_be_known_is_refused(gen, attention, backends, options, message):
    refusal = pytest.raises(RuntimeError, match=message)
    with mode(gen, attention=attention), sdpa_kernel(backends), refusal:
        mask_of(**options)
    assert gen.get_offset() == 0


@pytest.mark.parametrize("kernel", ["flash", "efficient"])
def test_amds_masks_are_refused(kernel):
    with (
        mode(sr.Generator(0, gpu="mi300x"), attention=kernel),
        pytest.raises(ValueError, match="AMD"),
    ):
        mask_of()


class TinyGpt(nn.Module):
    """Laid out as nanoGPT is. `dropout` and `attend` are the functions that draw."""

    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(50, 16), nn.Embedding(12, 16)
        self.blocks = nn.ModuleList(
            nn.ModuleList([nn.LayerNorm(16), nn.Linear(16, 48), nn.Linear(16, 16)])
            for _ in range(2)
        )
        for weight in self.parameters():
            nn.init.normal_(weight, std=0.2)

    def forward(self, tokens, dropout, attend, call):
        def block(x, norm, expand, project):
            heads = expand(norm(x)).unflatten(-1, (3, 2, 8)).permute(2, 0, 3, 1, 4)
            return x + dropout(project(attend(*heads).transpose(1, 2).flatten(2)))

        x = dropout(self.tokens(tokens) + self.places.weight)
        for layers in self.blocks:
            x = call(block, x, *layers)
        return x @ self.tokens.weight.T


def train(dropout, attend, call):
    torch.manual_seed(1337)
    model, text = TinyGpt(), torch.arange(500) ** 2 % 50
    optimiser, losses = torch.optim.SGD(model.parameters(), lr=0.5), []
    for _ in range(3):
        batch = text[torch.randint(480, (4, 1)) + torch.arange(13)]
        with on_gpu():
            logits = model(batch[:, :-1], dropout, attend, call)
            losses.append(F.cross_entropy(logits.mT, batch[:, 1:]))
        optimiser.zero_grad()
        losses[-1].backward()
        optimiser.step()
    return losses, model.state_dict()


def called(block, *arguments):
    return block(*arguments)


def checkpointed(block, *arguments):
    return checkpoint(block, *arguments, use_reentrant=False)


@pytest.mark.parametrize("call", [called, checkpointed])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_gpt_built_on_the_host_trains_with_the_masks_of_direct_draws(gen, twin, kernel, call):
    twin.manual_seed(1337)
    expected = train(
        lambda x: x * keep(twin, "math", x.shape) / (1 - P),
        lambda *heads: by_pytorch(keep(twin, kernel, (4, 2, 12, 12)), *heads, is_causal=True),
        called,
    )
    with mode(gen, where="gpu", attention=kernel):
        actual = train(
            lambda x: F.dropout(x, P),
            lambda *heads: F.scaled_dot_product_attention(*heads, dropout_p=P, is_causal=True),
            call,
        )
    torch.testing.assert_close(actual, expected)
    assert gen.get_offset() == twin.get_offset()


def test_cudnn_that_the_program_puts_first_is_refused(gen):
    x = torch.ones(2, 3, 5, 8, dtype=torch.bfloat16)
    with (
        mode(gen, attention="flash"),
        sdpa_kernel([CUDNN, FLASH], set_priority=True),
        pytest.raises(NotImplementedError, match="cuDNN"),
    ):
        F.scaled_dot_product_attention(x, x, x, dropout_p=0.25)


@pytest.mark.parametrize("kernel", [EFFICIENT, CUDNN])
def test_without_dropout_a_kernel_that_a_cpu_lacks_runs(gen, kernel):
    tensors = inputs(*[(2, 3, 5, 8)] * 3)
    with mode(gen), sdpa_kernel(kernel):
        actual = F.scaled_dot_product_attention(*tensors)
    assert torch.equal(actual, F.scaled_dot_product_attention(*tensors))
