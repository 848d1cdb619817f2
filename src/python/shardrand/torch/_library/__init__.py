"""Registers the ops of `shardrand.torch.ops` with `torch.library`."""
