"""What cured a failure before."""
