"""The same as `omicsnet predict`: Hydra overrides in, a table of calls out."""

import sys

from omicsnet.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["predict", *sys.argv[1:]]))
