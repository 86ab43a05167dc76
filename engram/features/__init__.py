"""One folder for each feature: its operations, jobs and state."""
