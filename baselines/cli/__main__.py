"""`python -m baselines.cli` is `oco-gym`."""

import sys

from baselines.cli import main

if __name__ == "__main__":
    sys.exit(main())
