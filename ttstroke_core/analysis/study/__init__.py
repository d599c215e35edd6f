"""The statistics behind the Analysis page and the report, as figures that lead back to their strokes."""
