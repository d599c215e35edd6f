"""The picture, its sound and the controls that move through a video."""
