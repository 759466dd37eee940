"""Genetic programming of numeric expressions. `search.py` is the place to start."""
