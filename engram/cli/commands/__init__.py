"""The commands that `engram.cli.contents` lists. Only the module that is run is imported."""
