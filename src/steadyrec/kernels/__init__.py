"""Compiled loops over plain arrays, and the thread pool that runs them."""
