"""Kernel learners: the exact support vector machine, and the Nystroem approximation."""
