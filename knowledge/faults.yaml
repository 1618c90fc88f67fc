# What can be wrong, how it shows, and what to do about it. Every number here is an estimate, not a
# measurement, and confirmed cases correct it. See docs/reference/trees.md for more.
#
#   prior     how common the fault is against the others
#   signs     how often it makes each sign; its tree's other complaints get a default
#   leads_to  how often it brings about another fault
#   needs     the equipment without which a fault or a step cannot apply
#   advice    cheapest step first. A step with `when` is given only if one of those symptoms is
#             seen, and a `check` looks without mending. `mends` is how often a step works, by
#             default half the time. `effort` is by default 10 for the first repair, 20 for the
#             next, and so on. Steps with one `id` are one job, tried only once.
#
# No step may have the user open or touch mains wiring.
version: 1

faults:
  mains_breakdown:
    code: Y1
    label: Mains power cut
    prior: 10
    signs: {offline: 0.95, data_missing: 0.4, network_energy=low: 0.99, mains_voltage=low: 0.85,
            supply_voltage=low: 0.4, aerator_off: 0.7}  # An average may still show earlier hours.
    advice:
      - id: check_aerators
        check: Put the aerators on backup power first, if they have stopped too.
      - id: reset_breaker
        do: With dry hands, reset a tripped breaker once. If it trips again, leave it off.
      - id: back_up_gateway
        do: Run the gateway from a backup supply.
      - id: report_cut
        do: Report the cut to the power company, or call an electrician.
        mends: 0.9

  mains_failure:
    code: Y2
    label: Failing mains supply
    prior: 6
    signs: {mains_falling: 0.8, mains_voltage=low: 0.8, supply_voltage=low: 0.8}
    advice:
      - id: shed_loads
        do: Switch off heavy loads that can wait, but keep the aerators running.
      - id: stabilise_supply
        do: Run the node from a backup supply or a voltage stabiliser.
      - id: have_supply_checked
        do: Have an electrician check the supply. Do not open any wiring yourself.

  battery_exhausted:
    code: Y3
    label: Battery run flat
    prior: 10
    needs: {power: [solar, battery]}
    signs: {offline: 0.95, data_missing: 0.4, battery_voltage=low: 0.98}
    advice:
      - id: push_battery_plugs
        do: Push home the plugs of the battery, and of any charger or panel.
        mends: 0.2
      - &recharge
        id: recharge_battery
        do: If the battery is rechargeable, recharge it or swap in a charged one.
        needs: {battery: rechargeable}
        mends: 0.85
      - &renew
        id: renew_disposable_battery
        do: If the battery is not rechargeable, fit a new one of the same kind. Never charge it.
        needs: {battery: disposable}
        mends: 0.9
      - id: replace_weak_battery
        do: Replace the battery if it will not take or hold a charge.
        needs: {battery: rechargeable}

  battery_failure:
    code: Y4
    label: Battery failing or not charging
    prior: 8
    signs: {battery_voltage=low: 0.7, battery_unstable: 0.7}
    leads_to: {battery_exhausted: 0.2}
    advice:
      - id: restore_charging
        do: Push home the plug of any charger or panel; wipe the panel and clear any shade.
        needs: {battery: rechargeable, power: [solar, mains]}
        mends: 0.3
      - id: clean_terminals
        do: With any charger unplugged, clean and tighten the battery's terminals.
        mends: 0.2
      - *recharge
      - *renew
      - id: replace_battery
        do: Replace the battery. Do not charge one that is swollen, hot or leaking.
        needs: {battery: rechargeable}
        mends: 0.9

  solar_panel_fault:
    code: Y5
    label: Solar panel fault
    prior: 6
    needs: {power: solar, battery: rechargeable}
    signs: {solar_voltage=low: 0.92, solar_unstable: 0.3, battery_unstable: 0.3,
            battery_voltage=low: 0.2}
    leads_to: {battery_failure: 0.4}
    advice:
      - id: wipe_panel
        do: Wipe the panel, and clear whatever shades it.
      - id: push_panel_plugs
        do: Push the panel's plugs home, and look along its cable for damage.
      - id: swap_controller
        do: Try another charge controller, then another panel.
        mends: 0.9

  probe_damaged:
    code: Y6
    label: Oxygen probe damaged
    prior: 6
    signs: {dissolved_oxygen=high: 0.8, away_from_plants: 0.9, handheld_differs: 0.95}
    advice:
      - id: compare_high_oxygen
        check: Compare with a handheld meter; green water in the sun can truly be this high.
      - id: rinse_probe
        do: Rinse the probe, and look for bubbles or a torn or scratched cap.
      - id: renew_cap
        do: Fit a new cap or membrane, and recalibrate.
      - id: replace_probe
        do: Replace the probe.
        mends: 0.9

  sensor_sunk:
    code: Y7
    label: Probe sunk to the bottom
    prior: 7
    signs: {dissolved_oxygen=low: 0.85, do_linear: 0.7, handheld_differs: 0.95}
    advice:
      - id: compare_low_oxygen
        check: Compare with a handheld meter. If both read low, it is the water, so keep aerating.
      - id: lift_probe
        do: Lift the probe from the bank or a boat, and rinse off any mud.
      - id: tie_probe
        do: Tie the probe to a float or post, well clear of the bottom.
        mends: 0.9

  other_sensor_fault:
    code: Y8
    label: Probe dirty or faulty
    prior: 14
    signs: {sensor_behaviour=drift: 0.25, sensor_behaviour=bias: 0.15, sensor_behaviour=shock: 0.08,
            sensor_behaviour=short_circuit: 0.08, reading_range=low: 0.12, reading_range=high: 0.12,
            water_temperature=high: 0.06, water_temperature=low: 0.04, reading_distorted: 0.2,
            data_unchanged: 0.2, reading_dash: 0.2, reading_zero: 0.15, probe_silent: 0.15,
            data_missing: 0.02, do_linear: 0.05, handheld_differs: 0.9}
    advice:
      - id: oxygen_first
        check: &oxygen_first >-
          If the reading is oxygen, check the water with a handheld meter first, and aerate
          if it is low.
        when: [reading_range: low, sensor_behaviour: short_circuit, reading_zero]
      - id: compare_reading
        check: Compare with a handheld meter; if the two agree, the water is the problem.
        when: [reading_range: low, reading_range: high, water_temperature: high]
      - id: submerge_probe
        do: Put the probe back under water, if it lies in the air or the sun.
        when: [water_temperature: high]
      - id: dry_probe_plug
        do: Dry the probe's plug, push it home, and look along the cable for damage.
        when: [sensor_behaviour: short_circuit, sensor_behaviour: shock, reading_dash, reading_zero,
               reading_distorted, probe_silent]
        mends: 0.3
        effort: 10
      - id: clean_probe
        do: Clean the probe and recalibrate it.
        effort: 20
      - id: replace_sensor
        do: Replace the sensor.
        mends: 0.9

  communication_fault:
    code: Y9
    label: Communication fault
    prior: 9
    signs: {offline: 0.4, data_missing: 0.8, signal_strength=low: 0.8}
    advice:
      - id: tighten_antenna
        do: Screw the antenna tight, stand it upright, and clear what blocks it.
        needs: &wireless {radio: [cellular, lora, wifi]}
      - id: push_network_cable
        do: If the node is wired, push home both plugs of its cable, and look along it for damage.
        needs: {radio: wired}
        effort: 10
      - id: restart_modem
        do: Restart the node's modem and the gateway.
      - id: raise_antenna
        do: Raise the antenna, or replace it and its cable.
        needs: *wireless

  sim_card_fault:
    code: Y10
    label: SIM card fault
    prior: 7
    needs: {radio: cellular}
    signs: {offline: 0.95, data_missing: 0.4}
    advice:
      - id: top_up_sim
        do: Top up the SIM card, and ask the operator whether it is still active.
      - id: reseat_sim
        do: With the node unplugged, take the SIM card out, wipe it and put it back.
      - id: replace_sim
        do: Replace the SIM card.
        mends: 0.9

  environmental_interference:
    code: Y11
    label: Interference from the surroundings
    prior: 7
    signs: {data_missing: 0.35, reading_zero: 0.35, reading_distorted: 0.6, all_probes: 0.8,
            handheld_differs: 0.4}
    advice:
      - id: oxygen_first
        check: *oxygen_first
        when: [reading_zero]
      - id: watch_motors
        check: See whether the trouble comes with storms, or when a pump or aerator starts.
      - id: move_cable
        do: Move the probe's cable and the antenna away from motors and power lines.
      - id: have_earthing_checked
        do: Have an electrician check the earthing and fit shielded cable.
        effort: 60

  software_fault:
    code: Y12
    label: Software fault
    prior: 8
    signs: {reading_dash: 0.4, transfer_refused: 0.35, data_unchanged: 0.4, all_probes: 0.85,
            handheld_differs: 0.4}
    advice:
      - id: push_probe_plug
        do: Push the probe's plug home; a loose one also gives error codes.
        when: [reading_dash]
      - id: restart_collector
        do: Restart the collector.
      - id: check_settings
        do: Save the collector's data, then check its settings and free memory.
      - id: update_software
        do: Ask the supplier to update or reinstall its software.
        effort: 60

  collector_fault:
    code: Y13
    label: Collector fault
    prior: 6
    signs: {reading_zero: 0.5, reading_distorted: 0.3, sensor_behaviour=short_circuit: 0.2,
            sensor_behaviour=shock: 0.15, probe_silent: 0.15, data_missing: 0.05,
            reading_dash: 0.1, all_probes: 0.85, handheld_differs: 0.7}
    advice:
      - id: oxygen_first
        check: *oxygen_first
        when: [reading_zero, sensor_behaviour: short_circuit]
      - id: restart_collector
        do: Restart the collector.
      - id: dry_sockets
        do: With the collector unplugged, dry its sockets and try the probe in another one.
      - id: replace_collector
        do: Replace the collector.
        mends: 0.9

  # The paper has no number for the faults from here on.
  low_oxygen:
    label: Low oxygen in the water
    prior: 14
    # A probe may read high, or hang in better water than the fish. A crash can look like a drift.
    signs: {dissolved_oxygen=low: 0.85, fish_gasping: 0.5, reading_range=low: 0.1, do_linear: 0.03,
            sensor_behaviour=drift: 0.03}
    advice:
      - id: aerate
        do: Run every aerator, or pump or splash the water, until oxygen is over 4 mg/L.
        mends: 0.8
      - id: hold_feed
        check: Hold back feed, and remove dead fish and uneaten feed.
      - id: exchange_water
        do: Let in fresh water, if you have clean water.

  bad_water:
    label: The water itself is bad
    prior: 6
    signs: {reading_range=high: 0.45, reading_range=low: 0.25, water_temperature=high: 0.25,
            water_temperature=low: 0.15, dissolved_oxygen=high: 0.15, sensor_behaviour=drift: 0.12,
            sensor_behaviour=bias: 0.03, fish_gasping: 0.15}
    advice:
      - id: test_water
        check: Test pH, ammonia and temperature by hand. Add nothing until a test agrees.
      - id: rest_pond
        do: Stop feeding and fertilising, aerate, and do not handle the stock.
      - id: exchange_water
        do: Let in fresh water, if you have clean water.
      - id: ask_adviser
        do: Take the readings, and a bottle of the water, to a fisheries adviser.

  aerator_fault:
    label: Aerator fault
    prior: 8
    signs: {aerator_off: 0.95}
    leads_to: {low_oxygen: 0.5}
    advice:
      - id: spare_aerator
        check: Start a spare aerator first, or pump or splash the water.
      - id: reset_aerator
        do: With dry hands, check its switch and timer, and reset its breaker once.
      - id: clear_aerator
        do: Switch it off and unplug it, then clear weed or rope from it. Stay out of the water.
      - id: have_aerator_mended
        do: Have an electrician check its motor and cable.
        mends: 0.9

  gateway_down:
    label: Gateway or its internet down
    prior: 6
    signs: {offline: 0.95, data_missing: 0.4, network_energy=low: 0.99}
    advice:
      - id: restart_gateway
        do: Unplug the gateway and its router for a minute, then plug them in again.
        mends: 0.6
      - id: restore_internet
        do: See that the gateway's internet is working and paid for, and ask the provider.
      - id: replace_gateway
        do: Ask the supplier to check or replace the gateway.
        mends: 0.9

  node_hung:
    label: Node has frozen
    prior: 7
    signs: {offline: 0.95, data_missing: 0.4}
    advice:
      - id: restart_node
        do: Press the node's reset button, or switch it off for a minute and on again.
        mends: 0.8
      - id: dry_node
        do: With its power off, look for water or insects in the node's box, and let it dry.
      - id: update_software
        do: Ask the supplier to update or reinstall its software.
        effort: 60

  probe_out_of_water:
    label: Probe out of the water
    prior: 3
    signs: {water_temperature=high: 0.45, water_temperature=low: 0.15, sensor_behaviour=bias: 0.4,
            do_linear: 0.4, reading_range=low: 0.2, handheld_differs: 0.95, all_probes: 0.5}
    advice:
      - id: submerge_probe
        do: Put the probe back under water, if it lies in the air or the sun.
        mends: 0.9
      - id: float_probe
        do: Hang the probe from a float, so that it stays under water when the level drops.

  overvoltage:
    label: Voltage too high
    prior: 2
    signs: {battery_voltage=high: 0.6, solar_voltage=high: 0.15, mains_voltage=high: 0.3,
            supply_voltage=high: 0.3}
    advice:
      - id: unplug_charger
        do: >-
          Unplug the charger or panel. Keep clear of a battery that is hot, swollen or hissing,
          and keep flames away from it.
        when: [battery_voltage: high, solar_voltage: high]
      - id: set_controller
        do: Set the charge controller to this kind of battery, or replace the controller.
        when: [battery_voltage: high, solar_voltage: high]
        mends: 0.8
      - id: stabilise_supply
        do: Run the node from a backup supply or a voltage stabiliser.
        when: [mains_voltage: high, supply_voltage: high]
      - id: have_supply_checked
        do: Have an electrician check the supply. Do not open any wiring yourself.

  clock_fault:
    label: Clock fault
    prior: 2
    advice:
      - id: set_clock
        do: Set the logger's clock and its time zone.
        mends: 0.7
      - id: renew_clock_battery
        do: Fit a new clock battery, if the logger has one.
