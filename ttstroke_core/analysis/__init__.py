"""Decisions, metrics and statistics, on NumPy alone."""
