"""What waits for a person, their rulings on it, and votes."""
