"""From symptoms to ranked faults with reasons, and to the next question."""
