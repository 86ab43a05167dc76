"""What is true of this machine now. It is cached for a minute and never logged."""
