"""Plain immutable data: spans, strokes, labels, videos and models."""
