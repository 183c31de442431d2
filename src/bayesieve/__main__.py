import sys

from bayesieve.cli import main

sys.exit(main())
