"""From symptoms to ranked faults with reasons, and to the next question."""

from expert.diagnosis.single import Diagnosis, Finding, diagnose, parse_symptom_arguments

__all__ = ["Diagnosis", "Finding", "diagnose", "parse_symptom_arguments"]
