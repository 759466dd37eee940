"""The search for a scorecard: a few terms whose points add up."""
