# What the sensor classifier knows of each water probe. A model keeps a copy of these values,
# so a change takes effect when a model is next trained.
#
#   tolerance   the error that a healthy probe may show: this much, in the channel's unit,
#   share       plus this share of the channel's usual level
#   plausible   no pond, river or estuary reads outside these limits
version: 1
probes:
  do: {tolerance: 0.2, plausible: [-0.5, 40]}
  temperature: {tolerance: 0.2, plausible: [-3, 50]}
  ph: {tolerance: 0.1, plausible: [2, 13]}
  conductivity: {tolerance: 0.002, share: 0.01}
  orp: {tolerance: 10, plausible: [-700, 900]}
