"""Retraining in one click: fit, judge against the model in use, promote."""
