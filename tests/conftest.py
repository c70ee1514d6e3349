"""Settings that let two test processes share two cores."""

import os

# Idle BLAS and OpenMP threads spin. These variables do not limit our own threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
