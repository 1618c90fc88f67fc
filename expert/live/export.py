"""Gets the history out: as a table that a scan reads back, or as a copy of the data folder."""

import os
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from expert.base.database import PATIENCE
from expert.base.errors import ExpertError
from expert.farm.clock import Clock, instants, seconds
from expert.farm.readings import Cell, NodeReadings, Probe
from expert.ingest.histories import opened_history
from expert.ingest.history_file import HISTORY_FILE, HISTORY_FORMAT, read_rounds, read_window
from expert.kb.channels import Vocabulary
from expert.live.data import LOCK_FILE

_WORDS = {Cell.ERROR: "error", Cell.GARBLED: "garbled"}
_NAME_THE_FOLDER = "Name the folder that `expert serve` uses with --data."
_NOT_COPIED = (LOCK_FILE, "-wal", "-shm", "-journal")


def exported(data_dir: Path, vocabulary: Vocabulary, *, as_text: bool) -> Iterator[pl.DataFrame]:
    """A long table, a node at a time, which tells a blank from a key that was not sent.

    A cell that holds no number is a word `as_text`, and else NaN.
    """
    with opened_history(data_dir / HISTORY_FILE) as (database, names):
        for name in names:
            yield _table(read_window(database, name), vocabulary, as_text)


def exported_rounds(data_dir: Path) -> pl.DataFrame:
    """The handheld rounds, as a sheet that `expert scan --handheld` reads back."""
    with HISTORY_FORMAT.reading(data_dir / HISTORY_FILE) as database:
        if not database or not (rounds := read_rounds(database)):
            raise ExpertError(
                "No rounds have been stored here.", mend=_NAME_THE_FOLDER, file=data_dir
            )
    zone = Clock.of_computer().zone
    shown = [datetime.fromtimestamp(one.time, zone) for one in rounds]
    return pl.DataFrame(
        [
            {
                "date": f"{at:%Y-%m-%d}",
                "time": f"{at:%H:%M:%S%:z}" if one.is_timed else None,
                "pond": one.place,
                "cleaned": "yes" if one.cleaned else None,
            }
            | {" ".join(Probe.named(name)).strip(): value for name, value in one.readings.items()}
            for one, at in zip(rounds, shown, strict=True)
        ],
        infer_schema_length=None,
    )


def back_up(data_dir: Path, target: Path) -> list[Path]:
    """Copy a data folder, which may be in use, to a new one that appears whole or not at all."""
    if not (data_dir / HISTORY_FILE).is_file():
        raise ExpertError(
            "There is no history in this folder.", mend=_NAME_THE_FOLDER, file=data_dir
        )
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ExpertError("This is there already.", mend="Name a new folder.", file=target)
    files = [one for one in sorted(data_dir.iterdir()) if one.is_file()]
    files = [file for file in files if not file.name.endswith(_NOT_COPIED)]
    target.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=target.absolute().parent) as scratch:
        (copy := Path(scratch, "data")).mkdir(mode=0o700)  # It holds the service's keys.
        for file in files:
            if file.suffix == ".sqlite":
                with HISTORY_FORMAT.opened(file, "rw", PATIENCE) as database:
                    database.execute("VACUUM INTO ?", (str(copy / file.name),))
            else:
                shutil.copy2(file, copy)
            with (copy / file.name).open("rb+") as written:
                os.fsync(written.fileno())
        if target.exists():
            target.rmdir()
        copy.rename(target)
    return [target / file.name for file in files]


def _table(node: NodeReadings, vocabulary: Vocabulary, as_text: bool) -> pl.DataFrame:
    times = _written_times(node)
    texts = dict.fromkeys(["node", "time", "channel", "value", "unit"], pl.String())
    parts = [pl.DataFrame(schema={**texts, "value": pl.String() if as_text else pl.Float64()})]
    for name, channel in node.channels.items():
        probe, values = Probe.named(name), pl.Series(channel.values)
        if as_text:
            values = values.cast(pl.String)
            for cell, word in _WORDS.items():
                values.scatter(np.flatnonzero(channel.cells == cell), word)
        values.scatter(np.flatnonzero(channel.cells == Cell.BLANK), None)
        quantity = vocabulary.channels.get(probe.kind)
        # A unit that is in doubt is left out, so that the doubt comes back.
        unit = quantity.unit.name if quantity and not channel.unit_in_doubt else None
        heading = " ".join(filter(None, ["unionised" * channel.is_unionised, *probe]))
        part = pl.DataFrame({"time": times, "value": values}).filter(channel.cells != Cell.ABSENT)
        told = {"node": node.node, "channel": heading, "unit": unit}
        part = part.with_columns(**{key: pl.lit(text, pl.String) for key, text in told.items()})
        parts.append(part.select(*texts))
    return pl.concat(parts)


def _written_times(node: NodeReadings) -> pl.Series:
    """Each time on the node's clock, with its offset."""
    instant = seconds(node.time)
    wall = node.clock.to_wall(instant)
    minutes = pl.Series(np.rint((wall - instant) / 60).astype(int))
    offsets = {n: f"{'-+'[n >= 0]}{abs(n) // 60:02}:{abs(n) % 60:02}" for n in minutes.unique()}
    shown = pl.Series(instants(wall)).dt.strftime("%Y-%m-%dT%H:%M:%S%.f")
    return shown + minutes.replace_strict(offsets, return_dtype=pl.String)
