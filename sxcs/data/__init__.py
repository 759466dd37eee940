"""From users' tables and observations to the floats that conditions read."""
