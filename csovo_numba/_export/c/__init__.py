"""The C source of a model."""
