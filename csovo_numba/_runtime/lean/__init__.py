"""A shorter way through Numba's compiler, for our own functions. Start with `pipeline`."""
