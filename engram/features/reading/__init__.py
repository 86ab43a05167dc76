"""Finding memories, and looking at one."""
