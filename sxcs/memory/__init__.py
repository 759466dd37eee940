"""Remembered inputs and payoffs, and each clause's truth on them as a bit set."""
