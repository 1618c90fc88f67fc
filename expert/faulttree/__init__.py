"""Fault trees as graphs: cut sets, probability, importance and Open-PSA."""
