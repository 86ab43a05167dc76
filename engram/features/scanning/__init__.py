"""The daemon's side of scans, imported documents and capture."""
