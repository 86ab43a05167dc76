"""Forget, restore, purge, redact and expiry."""
