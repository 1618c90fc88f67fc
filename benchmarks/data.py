"""Where the public data lies. It is not distributed with the project."""

from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
