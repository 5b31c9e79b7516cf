"""Copies and fills."""
