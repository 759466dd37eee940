"""Learning from rewards: the public agent, episodes, scoring, policies and world models."""
