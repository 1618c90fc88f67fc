"""Runs ioos_qc or SaQC for the scan benchmarks, in whichever Python has them installed.

python benchmarks/scan_rival_worker.py SETUP IN.npz OUT.npz
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
import saqc
from ioos_qc import qartod

# Both leave thresholds to the operator, so they get the scan's own: range, and size of a spike.
RANGES = {"do": (-0.2, 30), "temperature": (-3, 38), "ph": (5, 10.2), "conductivity": (0, 100)}
SPIKES = {"do": 5, "temperature": 3, "ph": 0.5}
SAME = 1e-6


def spike_size(channel, values):
    return SPIKES.get(channel) or 0.25 * float(np.nanmedian(values))


def ioos(channel, times, values, hours):
    """QARTOD's range, spike, rate-of-change and flat-line tests."""
    spike = spike_size(channel, values)
    flags = [
        qartod.gross_range_test(values, fail_span=RANGES[channel]),
        qartod.spike_test(values, suspect_threshold=spike, fail_threshold=2 * spike),
        qartod.rate_of_change_test(values, times, threshold=spike / 900),
        qartod.flat_line_test(values, times, hours * 3600, hours * 7200, tolerance=SAME),
    ]
    return np.isin(np.ma.filled(np.ma.array(flags), 2), [3, 4]).any(axis=0)


def saqc_with(find_spikes):
    def run(channel, times, values, hours):
        qc = saqc.SaQC(pd.DataFrame({channel: values}, index=pd.DatetimeIndex(times)))
        qc = qc.flagRange(channel, *RANGES[channel])
        qc = qc.flagConstants(channel, window=f"{hours}h", thresh=SAME, min_periods=4 * hours)
        return find_spikes(qc, channel, values).flags[channel].to_numpy() > 0

    return run


SETUPS = {
    "ioos_qc": ioos,
    # Its all-round outlier test, with its defaults.
    "saqc": saqc_with(lambda qc, channel, _: qc.flagUniLOF(channel)),
    # The cheaper test that does what the scan's spike check does, for timing.
    "saqc_offset": saqc_with(
        lambda qc, channel, values: qc.flagOffset(
            channel, window="45min", thresh=spike_size(channel, values), tolerance=1e9
        )
    ),
    "saqc_zscore": saqc_with(lambda qc, channel, _: qc.flagZScore(channel, window=20)),
}


def main(setup, source, target):
    warnings.simplefilter("ignore")
    name, hours = setup.split(":")
    data = dict(np.load(source))
    times = data.pop("time")
    SETUPS[name]("ph", times[:500], np.linspace(7, 8, 500), int(hours))  # Warm up.
    started = time.perf_counter()
    flagged = {key: SETUPS[name](key, times, values, int(hours)) for key, values in data.items()}
    np.savez(target, seconds=time.perf_counter() - started, **flagged)


if __name__ == "__main__":
    main(*sys.argv[1:])
