"""Choosing among methods by cross-validated cost."""
