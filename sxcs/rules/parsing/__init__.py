"""From rule text to rules."""
