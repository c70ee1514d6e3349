"""Settings that let two test processes share two cores."""

import os

# Idle BLAS and OpenMP threads spin. Our own threads obey the last variable first.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_NUM_THREADS", str(os.cpu_count()))
