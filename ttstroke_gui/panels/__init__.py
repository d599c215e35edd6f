"""The panels and pages of the window."""
