"""Reading table files."""
