# What can be wrong, and what to do about it.
# `prior` is how common a fault is against the others: a rough starting estimate, which
# confirmed cases correct. Advice goes cheapest step first; a step with `when` is given only
# if one of those symptoms is seen, and a `check` looks without mending anything.
# No step may have the user open or touch mains wiring.
version: 1

faults:
  mains_breakdown:
    code: Y1
    label: Mains power cut
    prior: 10
    advice:
      - check: See whether the aerators have stopped too; if so, put them on backup power first.
      - With dry hands, reset a tripped breaker once. If it trips again, leave it off.
      - Run the gateway from a backup supply.
      - Report the cut to the power company, or call an electrician.

  mains_failure:
    code: Y2
    label: Failing mains supply
    prior: 6
    advice:
      - Switch off heavy loads that can wait, but keep the aerators running.
      - Run the node from a backup supply or a voltage stabiliser.
      - Have an electrician check the supply. Do not open any wiring yourself.

  battery_exhausted:
    code: Y3
    label: Battery run flat
    prior: 10
    advice:
      - Push home the plugs of the battery, and of its charger or panel.
      - Recharge the battery, or swap in a charged one.
      - Replace the battery if it runs flat again within days.

  battery_failure:
    code: Y4
    label: Battery failing or not charging
    prior: 8
    advice:
      - Push home the plug of the charger or panel; wipe the panel and clear any shade.
      - With any charger unplugged, clean and tighten the battery's terminals.
      - Recharge the battery, or swap in a charged one.
      - Replace the battery. Do not charge one that is swollen, hot or leaking.

  solar_panel_fault:
    code: Y5
    label: Solar panel fault
    prior: 6
    advice:
      - Wipe the panel, and clear whatever shades it.
      - Push the panel's plugs home, and look along its cable for damage.
      - Try another charge controller, then another panel.

  probe_damaged:
    code: Y6
    label: Oxygen probe damaged
    prior: 6
    advice:
      - check: Compare with a handheld meter; green water in the sun can truly be this high.
      - Rinse the probe, and look for bubbles or a torn or scratched cap.
      - Fit a new cap or membrane, and recalibrate.
      - Replace the probe.

  sensor_sunk:
    code: Y7
    label: Probe sunk to the bottom
    prior: 7
    advice:
      - check: Compare with a handheld meter. If both read low, it is the water, so keep aerating.
      - Lift the probe from the bank or a boat, and rinse off any mud.
      - Tie the probe to a float or post, well clear of the bottom.

  other_sensor_fault:
    code: Y8
    label: Probe dirty or faulty
    prior: 10
    advice:
      - check: &oxygen_first >-
          If the reading is oxygen, check the water with a handheld meter first, and aerate
          if it is low.
        when: [reading_range: low, sensor_behaviour: short_circuit]
      - check: Compare with a handheld meter; if the two agree, the water is the problem.
        when: [reading_range: low, reading_range: high, water_temperature: high]
      - do: Put the probe back under water, if it lies in the sun.
        when: [water_temperature: high]
      - do: Dry the probe's plug, push it home, and look along the cable for damage.
        when: [sensor_behaviour: short_circuit, sensor_behaviour: shock]
      - Clean the probe and recalibrate it.
      - Replace the sensor.

  communication_fault:
    code: Y9
    label: Communication fault
    prior: 9
    advice:
      - Screw the antenna tight, stand it upright, and clear what blocks it.
      - Restart the node's modem and the gateway.
      - Raise the antenna, or replace it and its cable.

  sim_card_fault:
    code: Y10
    label: SIM card fault
    prior: 7
    advice:
      - Top up the SIM card, and ask the operator whether it is still active.
      - With the node unplugged, take the SIM card out, wipe it and put it back.
      - Replace the SIM card.

  environmental_interference:
    code: Y11
    label: Interference from the surroundings
    prior: 7
    advice:
      - {check: *oxygen_first, when: [reading_zero]}
      - check: See whether the trouble comes with storms, or when a pump or aerator starts.
      - Move the probe's cable and the antenna away from motors and power lines.
      - Have an electrician check the earthing and fit shielded cable.

  software_fault:
    code: Y12
    label: Software fault
    prior: 8
    advice:
      - do: Push the probe's plug home; a loose one also gives error codes.
        when: [reading_dash]
      - Restart the collector.
      - Save the collector's data, then check its settings and free memory.
      - Ask the supplier to update or reinstall its software.

  collector_fault:
    code: Y13
    label: Collector fault
    prior: 6
    advice:
      - {check: *oxygen_first, when: [reading_zero, sensor_behaviour: short_circuit]}
      - Restart the collector.
      - With the collector unplugged, dry its sockets and try the probe in another one.
      - Replace the collector.
