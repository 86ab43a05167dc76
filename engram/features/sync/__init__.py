"""Syncing with the PostgreSQL replica."""
