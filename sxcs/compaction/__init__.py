"""From candidate conditions and a memory to a short rule set. It knows no controller."""
