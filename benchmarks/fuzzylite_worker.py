"""Runs our rules in pyfuzzylite, which needs numpy 1 and so an interpreter of its own.

Each level is a ramp or a narrow rectangle, AND is min, and a fault's degree is its aggregated
activation. That spares pyfuzzylite any defuzzification. Prints its seconds and saves its degrees.
"""

import json
import sys
import time
from pathlib import Path

import fuzzylite as fl
import numpy as np

folder = Path(sys.argv[1])
base = json.loads((folder / "base.json").read_text())
states = np.load(folder / "states.npy")


def term(symptom, level, membership):
    if symptom["is_label"]:
        return fl.Rectangle(level, membership - 0.01, membership + 0.01)
    return fl.Ramp(level, symptom["normal"], membership)


engine = fl.Engine(
    input_variables=[
        fl.InputVariable(s["code"], terms=[term(s, *level) for level in s["levels"].items()])
        for s in base["symptoms"]
    ],
    output_variables=[
        fl.OutputVariable(code, aggregation=fl.Maximum(), terms=[fl.Constant("present", 1)])
        for code in base["faults"]
    ],
    rule_blocks=[
        fl.RuleBlock(
            conjunction=fl.Minimum(),
            implication=fl.Minimum(),
            activation=fl.General(),
            rules=[fl.Rule.create(text) for text in base["rules"]],
        )
    ],
)


def infer(block):
    for variable, column in zip(engine.input_variables, block.T.copy(), strict=True):
        variable.value = column
    for output in engine.output_variables:
        output.fuzzy.clear()
    engine.rule_blocks[0].activate()
    return np.array([o.fuzzy.activation_degree(o.terms[0]) for o in engine.output_variables]).T


times = []
for rows in (len(states), 65_536, 16_384) * 2:  # It gets whichever block size suits it best.
    start = time.perf_counter()
    degrees = np.vstack([infer(states[at : at + rows]) for at in range(0, len(states), rows)])
    times.append(time.perf_counter() - start)
np.save(folder / "degrees.npy", degrees)
print(min(times))
