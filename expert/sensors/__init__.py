"""The HKELM sensor-fault classifier, its features, tuners and fault models."""
