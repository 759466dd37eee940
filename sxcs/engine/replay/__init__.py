"""Learning again from remembered trials."""
