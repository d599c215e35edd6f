"""The timeline and the filmstrip."""
