"""The label set, icons, theme and report template."""
