"""What the keys do while annotating: drawing, deciding, watching and undoing."""
