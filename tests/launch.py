"""Runs `searchbot` with the clock moved by TEST_CLOCK_OFFSET seconds."""

import os
import time

_real_time = time.time
time.time = lambda: _real_time() + float(os.environ["TEST_CLOCK_OFFSET"])

if __name__ == "__main__":
    from searchbot.cli.main import main

    main()
