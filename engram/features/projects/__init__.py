"""Listing, renaming and merging projects."""
