"""`python -m csovo_numba compile`: small workloads, and the processes that run them to fill the cache."""
