"""Running a long job: progress, time limits, Ctrl-C and clusters."""
