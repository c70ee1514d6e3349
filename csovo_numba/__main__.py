"""The command line: `python -m csovo_numba compile`."""

import argparse
import signal
import sys

_DESCRIPTION = """Compile the library's functions now, on all cores, so that no later fit, prediction or export waits.
The machine code goes to the first of these that can be written to: NUMBA_CACHE_DIR, the package's __pycache__, and the
user's cache folder. Other users can read it, and it may be copied."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m csovo_numba", description="Cost-sensitive classification.")
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("compile", help="fill the compile cache", description=_DESCRIPTION)
    command.add_argument(
        "--portable",
        action="store_true",
        help="compile for the standard levels of this processor's family (x86-64 v2, v3 and v4, or generic arm64), "
        "as for an image that will run on other machines",
    )
    command.add_argument("--jobs", type=int, metavar="N", help="the number of processes (default: one for each core)")
    options = parser.parse_args()
    if options.jobs is not None and options.jobs < 1:
        command.error("--jobs must be at least 1")

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the workers are stopped too
    try:
        from ._precompiling.filling import fill_cache

        fill_cache(options.portable, options.jobs)
    except KeyboardInterrupt:
        parser.exit(128 + signal.SIGINT, "Interrupted. What was compiled is kept for the next run.\n")


if __name__ == "__main__":
    main()
