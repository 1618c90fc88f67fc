"""One node's readings, in standard channels and units, whatever file they came from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Cell(IntEnum):
    """What the logger wrote for one channel at one time."""

    VALUE = 0
    ABSENT = 1  # The row was not about this channel, as in a long table or another file.
    BLANK = 2
    ERROR = 3  # An error code, a dash, NAN or infinity.
    GARBLED = 4  # Other text where a number belongs.


@dataclass(frozen=True)
class Channel:
    """Parallel to the node's times. `values` is NaN wherever `cells` is not `Cell.VALUE`."""

    values: NDArray[np.float64]
    cells: NDArray[np.uint8]
    written_unit: str = ""  # The file's own unit, before conversion: `CSQ` tells of a GSM modem.


@dataclass(frozen=True)
class NodeReadings:
    """`time` is `datetime64[ms]` in the file's own clock, strictly increasing."""

    node: str
    time: NDArray[np.datetime64]
    channels: dict[str, Channel]
    # The first reading after each skipped hour that summer time explains: no data was lost there.
    clock_jumps: tuple[np.datetime64, ...] = ()
