"""New memories and versions."""
