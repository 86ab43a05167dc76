"""Measuring recall and the verdict, and fitting their weights."""
