"""Compiled loops and caches. This package is internal, and exists only for speed."""
