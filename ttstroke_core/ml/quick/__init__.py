"""The quick model, which learns from a few labels in seconds."""
