"""Checks shardrand against the installed PyTorch on its GPU."""
