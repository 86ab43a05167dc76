"""What an agent is told when a conversation starts."""
