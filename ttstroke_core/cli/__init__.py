"""The `ttstroke` command."""
