import sys

from plugwire.cli import main

sys.exit(main())
