"""Notes from conversations, by a local chat model."""
