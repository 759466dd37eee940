"""Compaction for a quantity: a short list of pieces, each with a formula."""
