"""`python -m beyond_iid`, the same as `beyond-iid`."""

import sys

from beyond_iid.cli import main

sys.exit(main())
