"""A node's oxygen in mg/L: from per cent saturation, or from numbers that state no unit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from expert.base.series import quantile
from expert.farm.clock import HOUR, Seconds
from expert.farm.readings import kind_of
from expert.farm.solubility import (
    SOUND,
    Values,
    milligrams_per_percent,
    solubility,
    sound_values_at,
)
from expert.ingest.tracks import Track, joined

# Readings taken as mg/L, in times saturation. In nine Indian ponds rich in algae, no day's low was
# over 1.6 and no day's peak over 3.1 (Fish Welfare Initiative's data).
_HIGHEST_LOW, _HIGHEST_PEAK = 1.6, 3.1
# Algae that make twice saturation by day use it up by night, and little else keeps water far over.
_BLOOM_PEAK, _BLOOM_DIP, _NEVER_DIPS = 2, 0.8, 1.3
_NO_FREE_CO2 = 8.3  # The pH to which a bloom drives water. A pond short of oxygen is rich in CO2.
_TAKES_IN_A_NIGHT = 18 * HOUR
_MIDDLING_CELSIUS = 20  # For a node without a thermometer: between trout's water and tilapia's.


def judge_unit(
    times: Seconds, values: Values, least_percent: float, celsius: Values | None, ph: Values | None
) -> Literal["mg/L", "percent", "doubt"]:
    """What bare readings of oxygen are in. A pond at 20% must not pass for one at 20 mg/L.

    From `least_percent` up, no reading is in mg/L. Zeros are a failed probe's, and tell nothing.
    """
    times, values = times[values > 0], values[values > 0]
    if not len(values):
        return "mg/L"
    low, middle, peak = (quantile(values, share) for share in (0.05, 0.5, 0.95))
    full = _saturation(_MIDDLING_CELSIUS if celsius is None else quantile(celsius))
    slid = peak > 2 * least_percent and _slides_through(least_percent, values)
    stays_rich = low > max(least_percent / 2, _HIGHEST_LOW * full)
    if middle >= least_percent or slid or (stays_rich and np.ptp(times) >= _TAKES_IN_A_NIGHT):
        return "percent"
    if low > _HIGHEST_LOW * full or peak > _HIGHEST_PEAK * full:
        return "doubt"
    is_odd = low > _NEVER_DIPS * full or (low > _BLOOM_DIP * full and peak > _BLOOM_PEAK * full)
    is_bloom = ph is not None and quantile(ph[np.isfinite(ph)], 0.9) >= _NO_FREE_CO2
    return "doubt" if is_odd and not is_bloom else "mg/L"


@lru_cache  # Every node is first judged at one and the same temperature.
def _saturation(celsius: float) -> float:
    return float(solubility(celsius, 0))


def _slides_through(level: float, values: Values) -> bool:
    """No pond slides from 60 mg/L to under 30. A faulty probe jumps."""
    crossings = np.abs(np.diff(values))[np.diff(values < level)]
    return bool(len(crossings)) and quantile(crossings) < level / 2


@dataclass(frozen=True)
class Water:
    """What a node's other probes tell of the water that its oxygen is measured in."""

    tracks: Mapping[str, list[Track]]  # By probe.
    altitude: float

    def put_in_milligrams(self, oxygen: list[Track], others: list[Track]) -> bool:
        """Convert one probe's tracks in place, and return whether their unit is in doubt.

        Bare numbers beside the same probe's saturation, among the `others`, are its mg/L.
        """
        beside = {(t.file, t.column.place) for t in others if t.unit.saturation}
        bare = [
            track
            for track in oxygen
            if track.unit_is_guess and track.unit.is_standard
            if (track.file, track.column.place) not in beside
        ]
        in_doubt = bool(bare) and self._settle_unit(bare)
        if in_percent := [track for track in oxygen if track.unit.saturation]:
            self._convert(in_percent)
        return in_doubt

    def _settle_unit(self, bare: list[Track]) -> bool:
        percent = bare[0].column.quantity.percent
        if not percent or not percent.typical:
            return False
        times, cells = joined(bare)
        order = np.argsort(times, kind="stable") if len(bare) > 1 else slice(None)
        seconds = times[order] / 1000
        judge = partial(judge_unit, seconds, cells.values[order], percent.typical[0])
        # Readings that even the warmest water could hold need no look at the other probes.
        if judge(np.array(SOUND["temperature"][1:], float), None) == "mg/L":
            return False
        celsius = self._at(seconds[:: len(seconds) // 100 + 1], "temperature")
        ph = joined(self.tracks["ph"])[1].values if "ph" in self.tracks else None
        verdict = judge(celsius, ph)
        for track in bare if verdict == "percent" else []:
            track.unit = percent
        return verdict == "doubt"

    def _convert(self, in_percent: list[Track]) -> None:
        times, cells = joined(in_percent)
        actual = (track.column.is_uncompensated for track in self.tracks.get("conductivity", []))
        factor, note = milligrams_per_percent(
            partial(self._at, times / 1000), altitude=self.altitude, is_compensated=not any(actual)
        )
        ends = np.cumsum([len(track.times) for track in in_percent])
        for track, values in zip(in_percent, np.split(cells.values * factor, ends), strict=False):
            track.cells = replace(track.cells, values=values)
            track.file.note(note)

    def _at(self, times: Seconds, channel: str) -> Values | None:
        """A channel by the first of its probes that was ever sound."""
        for name, tracks in self.tracks.items():
            if kind_of(name) == channel:
                known, cells = joined(tracks)
                if (
                    values := sound_values_at(times, channel, known / 1000, cells.values)
                ) is not None:
                    return values
        return None
