"""What a controller carries from step to step: a register, or a window of observations."""
