"""`python -m symbound` is the `symbound` command."""

import sys

from symbound.cli import main

sys.exit(main())
