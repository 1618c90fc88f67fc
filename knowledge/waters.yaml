# The waters that the simulator imitates. Each site draws every value from its [low, high].
#
#   oxygen, temperature, ph, orp, conductivity   usual level (mg/L, °C, pH, mV, mS/cm)
#   oxygen_swing, temperature_swing, ph_swing    from dawn to afternoon, on a sunny day
#   tide       how much of those swings the tide adds
#   salt_swing conductivity's movement, as a share of its level
#   patchiness how much the water passing the probe varies, as a share of the swings
#   aeration   share of the oxygen shortfall that the night aerators make up; under 0, none
version: 1
waters:
  pond:
    oxygen: [5, 9]
    oxygen_swing: [2, 8]
    temperature: [14, 32]
    temperature_swing: [0.8, 4]
    ph: [6.8, 8.8]
    ph_swing: [0.1, 0.9]
    conductivity: [0.2, 30]
    salt_swing: [0.003, 0.04]
    orp: [80, 380]
    tide: [0, 0]
    patchiness: [0.005, 0.05]
    aeration: [-0.5, 0.8]
  fertile_pond:
    oxygen: [2, 11]
    oxygen_swing: [8, 22]
    temperature: [22, 33]
    temperature_swing: [0.8, 4]
    ph: [7.5, 9.2]
    ph_swing: [0.1, 1.2]
    conductivity: [0.5, 20]
    salt_swing: [0.003, 0.04]
    orp: [0, 250]
    tide: [0, 0]
    patchiness: [0.01, 0.12]
    aeration: [-0.8, 0.6]
  river:
    oxygen: [7, 13]
    oxygen_swing: [0.4, 4]
    temperature: [0, 24]
    temperature_swing: [0.5, 6]
    ph: [6.5, 8.7]
    ph_swing: [0.05, 0.5]
    conductivity: [0.05, 1]
    salt_swing: [0.01, 0.12]
    orp: [150, 450]
    tide: [0, 0]
    patchiness: [0.002, 0.04]
    aeration: [0, 0]
  tidal:
    oxygen: [4, 11]
    oxygen_swing: [0.5, 4]
    temperature: [6, 31]
    temperature_swing: [0.5, 3]
    ph: [7.2, 8.2]
    ph_swing: [0.05, 0.4]
    conductivity: [5, 55]
    salt_swing: [0.01, 0.2]
    orp: [60, 350]
    tide: [0.3, 1.5]
    patchiness: [0.02, 0.12]
    aeration: [0, 0]
