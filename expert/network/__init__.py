"""The fuzzy neural network and its training."""
