"""Status, and keeping the home's files in step with the log."""
