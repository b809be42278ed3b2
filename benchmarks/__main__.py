"""Every benchmark in turn. Run it when the machine does nothing else.

python -m benchmarks [NAME...]
"""

import subprocess
import sys

SPEED = (
    "crawling",
    "queries",
    "engines",
    "failover",
    "startup",
    "leasing",
    "slow_hosts",
    "serving",
    "growth",
    "importing",
    "cluster",
    "vectors",
    "rendering",
)
QUALITY = ("faults", "relevance", "manuals", "semantic", "extraction", "stories", "freshness", "ordering")


def main(*names: str) -> None:
    failed = []
    for name in names or (*SPEED, *QUALITY):
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"\nThese did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
