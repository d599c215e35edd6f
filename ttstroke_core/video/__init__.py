"""Exact frames, timestamps, proxies and the cache."""
