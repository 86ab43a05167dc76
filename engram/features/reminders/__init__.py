"""What an agent is reminded of while it works."""
