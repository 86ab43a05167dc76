"""Folders of notes, the mirror, and promotion."""
