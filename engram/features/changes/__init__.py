"""Changes of mind: what may replace what, and settling it."""
