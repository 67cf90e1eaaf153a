"""The same as `omicsnet train`: Hydra overrides in, a run folder out."""

import sys

from omicsnet.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
