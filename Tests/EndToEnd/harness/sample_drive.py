"""Prints Examples/sample-drive.nmea. In Tests/EndToEnd, run `python3 -m harness.sample_drive`.

The drive is invented: straight through the circle that scripts/run adds, 50 m around the default fix.
"""

import sys

from .nmea import Fix, stream, track


def sample_drive() -> bytes:
    start = Fix(speed=23, course=70).moved(-62, 70)
    return stream(track(start, 11))


if __name__ == "__main__":
    sys.stdout.buffer.write(sample_drive())
