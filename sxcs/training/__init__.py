"""Running a controller on tables and on problems."""
