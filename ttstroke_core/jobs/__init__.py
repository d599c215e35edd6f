"""Cancellable work with progress, shared by the window and the command line."""
