"""Computed predictions (XCSF)."""
