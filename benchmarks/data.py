"""Where the public test sets are. They stay outside the project, because their texts belong to their publishers."""

import sys
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parent.parent.parent / "shared" / "data"


def shared_data(*parts: str) -> Path:
    """The data folder, or a set inside it. Without it, the benchmark ends and says where to get the data."""
    path = SHARED_DATA.joinpath(*parts)
    if not path.exists():
        sys.exit(f"This benchmark needs public test data in {path}. docs/benchmarks.md says where to get it.")
    return path
