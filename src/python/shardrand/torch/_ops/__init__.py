"""Computes what the GPU's kernel gives for each random op."""
