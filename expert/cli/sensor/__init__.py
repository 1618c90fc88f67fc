"""`expert sensor`: the classifier that names sensor faults from the readings alone."""

import click

from expert.cli.sensor import classify, evaluate, inject, simulate, train


@click.group("sensor", commands=[m.command for m in (classify, evaluate, inject, simulate, train)])
def command() -> None:
    """Name sensor faults from readings: drift, bias, short circuit or shock.

    `classify` works at once, with the shipped model. To make your own, label a file (or `inject`
    faults into one), `train` on it and `evaluate` on another.
    """
