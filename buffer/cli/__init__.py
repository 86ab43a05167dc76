"""What the `emit` and `engram` commands share."""
