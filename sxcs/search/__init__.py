"""Local search for better conditions on the memory. It knows nothing of populations."""
