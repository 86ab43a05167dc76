"""Tasks and appointments, jots, and the day's brief."""
