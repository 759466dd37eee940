"""Turning a population into a short ordered list of rules. This needs the engine's kernels."""
