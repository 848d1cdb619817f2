"""Replaces the attributes of PyTorch for which it offers no hook. No other folder does."""
