"""The daemon's part in cycles, which work without it."""
