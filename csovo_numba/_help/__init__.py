"""What `help()` and editors show: the types of public arguments, and the descriptions that docstrings share."""
