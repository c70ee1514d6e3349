"""Deciding for many rows at once, where some answers have room for only so many."""
