"""What the keys do while annotating: drawing, marking, visiting, deciding, watching and undoing."""
