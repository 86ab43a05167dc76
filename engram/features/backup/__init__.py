"""Exports and backups, and taking them in."""
