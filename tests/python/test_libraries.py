"""Transformers, diffusers and Lightning, with models that are built from a config.

An unmodified program under `replay` must give what a marked one gives in the mode.
"""

from contextlib import nullcontext

import lightning
import pytest
import torch
from accelerate.state import AcceleratorState
from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel
from diffusers.utils.torch_utils import randn_tensor
from numpy.testing import assert_array_equal
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments

import shardrand as sr
from shardrand.torch import Generator, mode, on_gpu, pause, replay


def tiny_gpt2():
    torch.manual_seed(1)
    sizes = {"vocab_size": 50, "n_positions": 16, "n_embd": 16, "n_layer": 2, "n_head": 2}
    return GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=None))


def test_generate_samples_with_the_gpus_noise(gen, twin):
    model, tokens = tiny_gpt2().eval(), torch.tensor([[3, 1, 4], [1, 5, 9]])
    with mode(gen, where="gpu"), on_gpu():
        actual = model.generate(tokens, do_sample=True, max_new_tokens=8)
    for _ in range(8):
        weights = model(tokens).logits[:, -1].softmax(-1)
        noise = twin.fill(sr.Exponential(), torch.empty(2, 50))
        tokens = torch.cat([tokens, (weights / noise).argmax(-1, keepdim=True)], dim=1)
    assert torch.equal(actual, tokens)
    assert gen.get_offset() == twin.get_offset()


class GpuTrainer(Trainer):
    def training_step(self, *args, **kwargs):
        with on_gpu():
            return super().training_step(*args, **kwargs)


def trained(folder, resume=None, callbacks=None, kind=GpuTrainer, use_cpu=True, **options):
    arguments = TrainingArguments(
        folder,
        max_steps=4,
        save_steps=2,
        per_device_train_batch_size=2,
        learning_rate=0.01,
        use_cpu=use_cpu,
        disable_tqdm=True,
        **options,
    )
    rows = [{"input_ids": row, "labels": row} for row in torch.arange(96).view(12, 8) ** 2 % 50]
    trainer = kind(tiny_gpt2(), arguments, train_dataset=rows, callbacks=callbacks)
    if resume and kind is GpuTrainer:
        torch.cuda.set_rng_state(torch.load(resume / "rng_state.pth", weights_only=False)["cuda"])
    trainer.train(resume and str(resume))
    return trainer.model.state_dict()


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_the_trainers_checkpoints_cross_the_modes_edge_both_ways(gen, tmp_path):
    expected = trained(tmp_path / "outside", kind=Trainer)
    with mode(gen, where="gpu"), pause():
        assert_same(trained(tmp_path, tmp_path / "outside/checkpoint-2", kind=Trainer), expected)
        trained(tmp_path / "inside", kind=Trainer)
    assert_same(trained(tmp_path, tmp_path / "inside/checkpoint-2", kind=Trainer), expected)


class SaveAsOnAGpu(TrainerCallback):
    def on_save(self, args, state, control, **kwargs):
        path = f"{args.output_dir}/checkpoint-{state.global_step}/rng_state.pth"
        states = torch.load(path, weights_only=False)
        torch.save(states | {"cuda": torch.cuda.get_rng_state()}, path)


@pytest.mark.parametrize("recomputes", [False, True])
def test_the_trainer_resumes_a_gpus_checkpoint(gen, twin, tmp_path, recomputes):
    with mode(twin, where="gpu", attention="efficient"):
        expected = trained(tmp_path / "first", callbacks=[SaveAsOnAGpu])
    with mode(gen, where="gpu", attention="efficient"):
        saved = tmp_path / "first/checkpoint-2"
        assert_same(trained(tmp_path, saved, activation_checkpointing=recomputes), expected)
    assert gen.get_offset() == twin.get_offset() > 0


def test_the_trainer_cannot_skip_a_gpus_state_in_silence(gen, tmp_path):
    class Forgetful(GpuTrainer):
        pass

    with mode(gen, where="gpu"):
        trained(tmp_path, callbacks=[SaveAsOnAGpu])
        with pytest.raises(RuntimeError, match="skipped the GPU's state"):
            trained(tmp_path / "second", tmp_path / "checkpoint-2", kind=Forgetful)


@pytest.mark.parametrize("options", [{}, {"activation_checkpointing": True}, {"bf16": True}])
def test_the_unmodified_trainer_replays_and_resumes(gen, tmp_path, options):
    class MarkedTrainer(GpuTrainer):
        def compute_loss(self, *args, **kwargs):
            with torch.autocast("cuda", torch.bfloat16, enabled="bf16" in options):
                return super().compute_loss(*args, **kwargs)

    with mode(gen, where="gpu"):
        expected = trained(tmp_path / "marked", kind=MarkedTrainer)
    for resume in None, tmp_path / "checkpoint-2":
        AcceleratorState._reset_state(reset_partial_state=True)
        with replay("a100", "2.14") as generator:
            weights = trained(tmp_path, resume, kind=Trainer, use_cpu=False, **options)
            assert all(weight.is_cuda for weight in weights.values())
        AcceleratorState._reset_state(reset_partial_state=True)
        assert_same(weights, expected)
        assert generator.get_offset() == gen.get_offset() > 0


def test_unmodified_generate_replays(gen, tmp_path):
    tiny_gpt2().save_pretrained(tmp_path)

    def sampled(device, mark):
        model = GPT2LMHeadModel.from_pretrained(tmp_path, device_map=device)
        tokens = torch.tensor([[3, 1, 4]], device=model.device)
        torch.manual_seed(1)
        with mark():
            return model.generate(tokens, do_sample=True, max_new_tokens=8).cpu()

    with mode(gen, where="gpu"):
        expected = sampled("cpu", on_gpu)
    with replay("a100", "2.14") as generator:
        assert_same(sampled("cuda", nullcontext), expected)
    assert generator.get_offset() == gen.get_offset() > 0


@pytest.mark.parametrize("source", ["default", "cuda", "cpu"])
def test_an_unmodified_pipeline_replays(gen, source):
    def image(device, mark, generator):
        torch.manual_seed(1)
        blocks = {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
        unet = UNet2DModel(8, block_out_channels=[8], norm_num_groups=2, **blocks)
        pipeline = DDPMPipeline(unet, DDPMScheduler()).to(device)
        with mark():
            return pipeline(generator=generator, num_inference_steps=3, output_type="np").images

    on_the_host = torch.Generator().manual_seed(7)
    marked = {"cuda": Generator(7, gpu="a100", torch="2.14"), "cpu": on_the_host}
    with mode(gen, where="gpu"):
        expected = image("cpu", on_gpu, marked.get(source))
    with replay("a100", "2.14") as generator:
        own = None if source == "default" else torch.Generator(source).manual_seed(7)
        assert_array_equal(image("cuda", nullcontext, own), expected)
    assert generator.get_offset() == gen.get_offset() == 12 * (source == "default")


class Lit(lightning.LightningModule):
    def __init__(self, mark):
        super().__init__()
        self.mark, self.layer = mark, torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)

    def training_step(self, batch, index):
        with self.mark():
            loss = (self.layer(batch) - torch.randn_like(batch)).square().mean()
        self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=0.01)


@pytest.mark.filterwarnings("ignore")
def test_unmodified_lightning_replays(gen, tmp_path):
    def fitted(accelerator, mark):
        torch.manual_seed(3)
        model, data = Lit(mark), torch.utils.data.DataLoader(torch.randn(8, 4, 8), 2, shuffle=True)
        options = {"max_epochs": 2, "logger": False, "default_root_dir": tmp_path}
        lightning.Trainer(accelerator=accelerator, **options).fit(model, data)
        return model.state_dict()

    with mode(gen, where="gpu"):
        expected = fitted("cpu", on_gpu)
    with replay("a100", "2.14") as generator:
        assert_same(fitted("gpu", nullcontext), expected)
    assert generator.get_offset() == gen.get_offset() > 0


def test_diffusers_draws_latents_from_one_generator_or_a_list():
    published = [0.1940, 2.1614, -0.1721]  # from an RTX 4090, in pytorch/pytorch#158398
    latents = randn_tensor((1, 64, 2048), Generator(42, gpu="rtx-4090"))
    assert latents[0, 0, :3].tolist() == pytest.approx(published, abs=5e-5)
    batch = randn_tensor((2, 4, 8, 8), [Generator(seed, gpu="rtx-4090") for seed in (1, 2)])
    for seed, image in zip((1, 2), batch, strict=True):
        assert_array_equal(image, sr.Generator(seed, gpu="rtx-4090").randn(4, 8, 8))


def test_a_diffusers_scheduler_takes_our_generator(twin):
    scheduler, own = DDPMScheduler(), Generator(42, gpu="a100")
    scheduler.set_timesteps(4)
    zeros = torch.zeros(1, 4, 8, 8)  # so that a step gives its scaled noise alone
    for step in scheduler.timesteps[:-1]:
        noise = scheduler.step(zeros, step, zeros, generator=own).prev_sample
        expected = torch.from_numpy(twin.randn(1, 4, 8, 8)) * scheduler._get_variance(step) ** 0.5
        assert_same(noise, expected)
    assert own.get_offset() == twin.get_offset() == 12
