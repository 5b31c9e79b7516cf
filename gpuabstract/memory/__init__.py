"""Regions of memory, the pool that they come from, and numpy's views of them."""
