"""Streams, events and the lifetimes of all that their work uses."""
