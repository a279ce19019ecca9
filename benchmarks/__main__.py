"""The benchmarks' command line."""

import argparse
import os
import sys
from importlib import import_module

PARTS = {
    "targets": "ratios against what a user could pick instead",
    "scaling": "start-up time, and growth of time and memory with size",
    "sweep": "every id and learner through every interface, slowest first",
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="; ".join(f"{name}: {what}" for name, what in PARTS.items()),
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--top", type=int, default=40, help="rows that the sweep prints")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    met = True
    for part in arguments.parts or PARTS:
        print(f"\n{part}: {PARTS[part]}\n", flush=True)
        module = import_module(f"benchmarks.{part}")
        met &= module.main(arguments.top) if part == "sweep" else module.main()
    return 0 if met else 1


sys.exit(main())
