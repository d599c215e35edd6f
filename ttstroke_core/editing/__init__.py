"""Edits with their inverses, and the review queue."""
