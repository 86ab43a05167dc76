"""The reads that only the page needs."""
