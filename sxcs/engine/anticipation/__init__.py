"""Expectons: rules that predict the next input."""
