# What `expert scan` looks for in readings, and how it says so. docs/scan-method.md has the why.
#
#   test        the function that looks; the scan itself raises the gaps and error codes
#   channels    where it looks, each with its own limits; `limits` holds those that they share
#   label       the sensor label that it gives; with no test, it takes the classifier's readings
#   raises      the symptoms that the diagnosis is given
#   site_limit  low or high: which of a site file's limits replaces its `limit`
#   flag        suspect or fail, for the readings that it objects to
#   sets_aside  yes if the checks below it should not see those readings
#   root_cause  yes if the advice for what it shows goes first, however the causes rank
#   urgency     soon or today, while it lasts; a check without one starts no incident
#
# A limit is a number in the channel's unit, a duration (30min, 6h, 3d), a share of the
# channel's usual level (5%), or a point of the channel's table in scales.yaml: empty, low,
# half_low, normal_low, half_high. With `none`, the check waits for a site file to give one.
version: 1

oxygen:
  limit: 3      # mg/L. A site file can raise it, and never lower it.
  lasts: 1h
  title: Low oxygen
  evidence: Oxygen was under {limit} mg/L for {duration}, down to {lowest} mg/L at {when}.
  just_begun: Oxygen was {lowest} mg/L at the last reading, at {when}; the limit is {limit}.
  weather: >-
    It was also low in {count} of the {others} other ponds at about that time, which points to
    the weather.
  lately: It has been low on {count} of the last {others} nights.
  doubt: The oxygen probe was suspect too, but only a handheld meter can clear the water.
  advice:
    - Check the water with a handheld meter and aerate now. If you have no meter, aerate anyway.
    - Hold back feed until oxygen has recovered, and look for fish gasping at the surface.
    - &earlier Run the aerators earlier on the next nights, above all after a dull, still day.
  advice_afterwards:
    - Check the water with a handheld meter before dawn, and aerate through the night.
    - *earlier
    - Feed less while oxygen keeps dipping.
  check_next: Measure oxygen beside the probe with a handheld meter.
  unwatched: Until this is mended, check oxygen with a handheld meter, above all at dawn.

# Where the diagnosis has no question left, and the check has no `check_next` of its own.
check_next: Compare the {channel} readings with a handheld meter.

# Signs of one problem that come this close together are one incident.
same_problem_within: 24h

water_channels: [do, temperature, ph, conductivity, orp, ammonia]
power_channels: [battery, charge, solar, mains]
# Shorter than their labels in channels.yaml.
short_names: {do: oxygen, temperature: temperature, battery: battery, solar: panel voltage}

# Where the site file names no kind, the first whose range holds the channel's upper readings.
kinds:
  battery:
    symptom: battery_voltage
    guess:
      lead_acid_12v: [9.5, 17]
      lead_acid_24v: [20, 34]
      lead_acid_6v: [5.5, 7.45]
      li_ion_cell: [3.7, 4.6]
      lithium_primary: [3.45, 3.7]
      lifepo4_cell: [2.5, 3.45]
  mains:
    symptom: mains_voltage
    guess: {mains_120v: [70, 145], mains_230v: [145, 300]}
  signal:
    symptom: signal_strength
    guess: {cellular: [-101, -1], lora: [-150, -101]}
    written_as: {CSQ: cellular}

notes:
  unknown_kind: >-
    {Channel} readings near {level} {unit} fit no known kind of equipment, so their level was not judged.
  dead_panel_channel: >-
    The solar channel reads next to nothing on days when the battery charges. The channel is
    dead, not the panel, and it was left out.

checks:
  # ---- Readings that did not come ----
  silence:
    limits: {lasts: 1h, intervals: 3}
    raises: {offline: yes, data_missing: yes}
    urgency: today
    title: Node silent
    evidence: No readings came for {duration}.
    check_next: &at_the_node See whether the node's lights are on, and its antenna is in place.
  hole:  # A silence that ended, where nothing shows that the node was down.
    raises: {data_missing: yes}
    urgency: soon
    title: Gap in the readings
    evidence: No readings came for {duration}, and then they began again.
    check_next: *at_the_node
  outage:
    raises: {offline: yes, data_missing: yes, network_energy: low}
    urgency: today
    title: All nodes silent at once
    evidence: "{count} nodes fell silent together, for {duration}."
    check_next: See whether the farm has power, and the gateway's lights are on.
  power_lost:
    raises: {offline: yes}
    urgency: today
    title: Power failed and the node went silent
    evidence: No readings came for {duration} once the power had failed.
    check_next: Measure the voltage that reaches the node.
  others_reporting:
    raises: {network_energy: high}
    evidence: "Other nodes went on reporting: {count}."
  signal_was_weak:
    raises: {signal_strength: low}
    evidence: The signal was weak just before, at {last} {unit}.
  signal_was_strong:
    raises: {signal_strength: high}
    evidence: The signal was strong just before, at {last} {unit}.
  battery_was_sound:
    evidence: The battery still had {last} {unit} just before, so it is unlikely to have run flat.
  dropouts:
    limits: {share: 0.25}
    raises: {data_missing: yes}
    urgency: soon
    title: Readings keep dropping out
    evidence: "{count} readings went missing in brief gaps over {duration}."
    check_next: *at_the_node
  channel_silent:
    raises: {data_missing: yes}
    urgency: today
    title: "No readings for {channel}"
    evidence: The node kept logging, but with no {channel} reading for {duration}.
    advice: [See that the probe is plugged in and that its cable is whole.]
    check_next: &other_socket See whether the probe answers on another socket or collector.
  error_code:
    raises: {reading_dash: yes}
    flag: fail
    urgency: today
    title: "Error codes for {channel}"
    evidence: "{Channel} gave an error code in place of {readings}."
    check_next: *other_socket
  garbled:
    raises: {reading_distorted: yes}
    flag: fail
    urgency: today
    title: "Garbled readings for {channel}"
    evidence: "{Channel} gave garbled text in place of {readings}."
    check_next: *other_socket

  # ---- Water probes ----
  zero:
    test: zero
    channels:
      do: {jump: 0.5, lasts: 12h}
      temperature: {jump: 2, lasts: 60d}
      ph: {jump: 0, lasts: 0h}
      conductivity: {jump: 0, lasts: 0h}
      orp: {jump: 100, lasts: 6h}
    raises: {reading_zero: yes}
    flag: fail
    sets_aside: yes
    urgency: today
    title: "Zeros for {channel}"
    evidence: "{Channel} was exactly 0 in {readings}; the usual is {level} {unit}."
    check_next: Ask whether a probe was being cleaned or calibrated then, which leaves zeros.
  impossibly_low:
    test: below
    channels:
      do: {limit: -0.2}
      temperature: {limit: -3}
      ph: {limit: 2}
      conductivity: {limit: 0}
      orp: {limit: -1000}
      ammonia: {limit: -0.1}
    raises: {reading_range: low}
    flag: fail
    sets_aside: yes
    urgency: today
    title: "{Channel} impossibly low"
    evidence: "{Channel} was under {limit} {unit} in {readings}, down to {lowest}."
  impossibly_high:
    test: above
    channels:
      do: {limit: 50}
      temperature: {limit: 50}
      ph: {limit: 12}
      orp: {limit: 1000}
      ammonia: {limit: 200}
    raises: {reading_range: high}
    flag: fail
    sets_aside: yes
    urgency: today
    title: "{Channel} impossibly high"
    evidence: &over "{Channel} was over {limit} {unit} in {readings}, up to {highest}."
  under_limit:
    test: below
    limits: {lasts: 30min}
    site_limit: low
    channels:
      ph: {limit: 5}
      temperature: &unset {limit: none}
      conductivity: *unset
      orp: *unset
      ammonia: *unset
    raises: {reading_range: low}
    flag: suspect
    urgency: today
    title: "{Channel} under the limit"
    evidence: "{Channel} was under {limit} {unit} in {readings}, down to {lowest}."
  over_limit:
    test: above
    limits: {lasts: 30min}
    site_limit: high
    channels: {ph: {limit: 10.2}, conductivity: *unset, orp: *unset, ammonia: *unset}
    raises: {reading_range: high}
    flag: suspect
    urgency: today
    title: "{Channel} over the limit"
    evidence: *over
  too_much_oxygen:
    test: above
    site_limit: high
    channels: {do: {limit: 30, lasts: 30min}}
    raises: {dissolved_oxygen: high, reading_range: high}
    flag: suspect
    urgency: today
    title: Oxygen reads too high
    evidence: *over
  too_warm:
    test: above
    site_limit: high
    channels: {temperature: {limit: 38, lasts: 30min}}
    raises: {water_temperature: high}
    flag: suspect
    urgency: today
    title: The water reads too warm
    evidence: *over
  shock:
    label: shock
    raises: {sensor_behaviour: shock}
    flag: fail
    sets_aside: yes
    urgency: today
    title: "Huge spikes in {channel}"
    evidence: &labelled >-
      {Channel} showed the pattern of {label} in {readings}, {range}; the usual is {level}.
  short_circuit:
    label: short_circuit
    raises: {sensor_behaviour: short_circuit}
    flag: fail
    sets_aside: yes
    urgency: today
    title: "{Channel} collapsed to near zero"
    evidence: *labelled
  hovering:  # The classifier may take this for water that ran out of oxygen.
    test: hovering
    label: short_circuit
    channels: {do: {band: 0.2, jump: 0.5, lasts: 24h}}
    raises: {sensor_behaviour: short_circuit}
    flag: fail
    sets_aside: yes
    urgency: today
    title: "{Channel} collapsed to near zero"
    evidence: "{Channel} hovered on both sides of zero for {duration}, {range}."
  bias:
    label: bias
    limits: &runs {fewest: 10, lasts: 2h}  # A briefer offset is a probe being cleaned.
    raises: {sensor_behaviour: bias}
    flag: suspect
    urgency: soon
    title: "{Channel} stepped to a new level"
    evidence: *labelled
  drift:
    label: drift
    limits: *runs
    raises: {sensor_behaviour: drift}
    flag: suspect
    urgency: soon
    title: "{Channel} drifting"
    evidence: *labelled
  other_label:  # Any label of your own model that no check here names.
    raises: {reading_distorted: yes}
    flag: suspect
    urgency: soon
    title: "Faulty readings for {channel} ({label})"
    evidence: *labelled
  stuck:
    test: stuck
    channels:
      do: {lasts: 3h, slowest: 0.15, coarsest: 0.1, floor: 0.5}
      temperature: {lasts: 6h, slowest: 0.12, coarsest: 0.5, floor: 0.5}
      ph: {lasts: 12h, slowest: 0.015, coarsest: 0.1}
      conductivity: {lasts: 12h, slowest: 0.1%, coarsest: 2%}
      orp: {lasts: 12h, slowest: 1, coarsest: 5}
      ammonia: {lasts: 24h, slowest: 0.01, coarsest: 0.1, floor: 0.1}
    raises: {data_unchanged: yes}
    flag: suspect
    sets_aside: yes
    urgency: today
    title: "{Channel} stuck"
    evidence: "{Channel} did not change in {readings} over {duration}, {range}."
  noise:
    test: noise
    limits: {share: 0.3, window: 6h}
    channels:
      do: {size: 1.5}
      temperature: {size: 0.7}
      ph: {size: 0.15}
      conductivity: {size: 8%}
      orp: {size: 30}
    raises: {reading_distorted: yes}
    flag: suspect
    sets_aside: yes
    urgency: soon
    title: "Noise in {channel}"
    evidence: &zigzag >-
      {Channel} zigzagged by up to {size} {unit} from one reading to the next, over {duration}.
  spike:  # Lifting a probe to clean it gives one, so a spike alone is no incident.
    test: spike
    channels:
      do: {size: 5}
      temperature: {size: 3}
      ph: {size: 0.5}
      conductivity: {size: 25%}
      orp: {size: 150}
    flag: suspect
    sets_aside: yes
  step:
    test: biased
    label: bias
    limits: &steps {times_usual: 8, longest: 14d}
    channels: &step_sizes
      do: {size: 0.7}
      temperature: {size: 3}
      ph: {size: 0.2}
      conductivity: {size: 15%}
    raises: {sensor_behaviour: bias}
    flag: suspect
    urgency: soon
    title: "{Channel} stepped to a new level"
    evidence: >-
      {Channel} stepped by {size} {unit} at once, away from its usual {level}, and stayed off
      for {duration}.
  step_back:
    test: drifted
    label: drift
    limits: *steps
    channels: *step_sizes
    raises: {sensor_behaviour: drift}
    flag: suspect
    urgency: soon
    title: "{Channel} drifting"
    evidence: &crept "{Channel} crept {size} {unit} away over {duration}, then stepped back at once."
  fouling:
    test: fouled
    label: drift
    channels: {conductivity: {size: 2%, times_usual: 4, longest: 14d}}
    raises: {sensor_behaviour: drift}
    flag: suspect
    urgency: soon
    title: "{Channel} probe fouled"
    evidence: *crept
  straight_oxygen:
    test: straight
    channels: {do: {tolerance: 0.02, share: 0.05}}
    raises: {do_linear: yes}
    flag: suspect
    urgency: today
    title: Oxygen has lost its daily cycle
    evidence: Oxygen ran in a straight line for {duration}, {range}.
  oxygen_never_recovers:  # Dropped where most other ponds do the same.
    test: below
    channels: {do: {limit: 2, lasts: 36h}}
    raises: {dissolved_oxygen: low}
    urgency: today
    title: Oxygen stays low even by day
    evidence: Oxygen stayed under {limit} {unit} for {duration}, afternoons included.

  # ---- Power and signal ----
  battery_low:
    test: below
    site_limit: low
    channels: {battery: {limit: half_low, lasts: 1h}}
    raises: {battery_voltage: low}
    urgency: today
    title: Battery low
    evidence: >-
      The battery fell under {limit} {unit}, to {lowest}. Its kind was taken as: {kind}.
    check_next: &charging Measure whether the panel or charger gives any voltage at midday.
  charge_low:
    test: below
    site_limit: low
    channels: {charge: {limit: 20, lasts: 1h}}
    raises: {battery_voltage: low}
    urgency: today
    title: Battery low
    evidence: The battery fell under {limit} {unit}, to {lowest}.
    check_next: *charging
  battery_high:
    test: above
    site_limit: high
    channels: {battery: {limit: half_high, lasts: 1h}}
    raises: {battery_voltage: high}
    urgency: soon
    title: Battery overcharged
    evidence: >-
      The battery rose over {limit} {unit}, to {highest}. Its kind was taken as: {kind}.
    check_next: &terminals Measure the voltage at the battery's terminals.
    advice: [Check that the charge controller is set for this kind of battery.]
  battery_running_down:
    test: running_down
    channels:
      battery: {empty: empty, fall: 0.5%, sudden: 3d, soon: 14d, horizon: 60d}
      charge: {empty: 0, fall: 3, sudden: 3d, soon: 14d, horizon: 30d}
    raises: {battery_unstable: yes}
    urgency: soon
    title: Battery not charging
    evidence: >-
      The battery was not charging enough for {duration}: it fell to {last} {unit}, lately by
      about {pace} {unit} a day.
    check_next: *charging
  battery_jumpy:
    test: noise
    channels: {battery: {size: 2%, share: 0.25, window: 6h, ceiling: 102%}}
    raises: {battery_unstable: yes}
    flag: suspect
    urgency: soon
    title: Battery voltage unstable
    check_next: *terminals
    evidence: *zigzag
  panel_dark:  # Dropped where the battery charges all the same.
    test: dark
    channels: {solar: {share: 0.5, least: 2}}
    raises: {solar_voltage: low}
    urgency: soon
    title: No power from the solar panel
    evidence: The panel gave at most {highest} {unit} in {duration}, daylight included.
    check_next: *charging
    root_cause: yes
  panel_jumpy:
    test: noise
    channels: {solar: {size: 4, share: 0.35, window: 8h}}
    raises: {solar_unstable: yes}
    flag: suspect
    urgency: soon
    title: Solar panel voltage unstable
    check_next: *charging
    evidence: *zigzag
  mains_low:
    test: below
    site_limit: low
    channels: {mains: {limit: half_low, lasts: 30min}}
    raises: {mains_voltage: low}
    urgency: today
    title: Mains voltage low
    check_next: &neighbours Ask whether the neighbours' supply is the same.
    evidence: The mains fell under {limit} {unit}, to {lowest}.
  mains_fallen:
    test: fallen
    site_limit: low
    channels: {mains: {limit: half_low, sound: normal_low, lasts: 30min}}
    raises: {mains_falling: yes}
    evidence: It had been at {size} {unit} before.
  mains_high:
    test: above
    site_limit: high
    channels: {mains: {limit: half_high, lasts: 30min}}
    raises: {mains_voltage: high}
    urgency: soon
    title: Mains voltage high
    check_next: *neighbours
    evidence: The mains rose over {limit} {unit}, to {highest}.
    advice: [Have an electrician check the supply. Do not open any wiring yourself.]
  weak_signal:
    test: mostly_below
    site_limit: low
    channels: {signal: {limit: low, lasts: 6h}}
    raises: {signal_strength: low}
    urgency: soon
    title: Weak signal
    check_next: See how many bars a phone shows beside the node.
    evidence: The signal was under {limit} {unit} for {duration}, down to {lowest}.
    advice: ["Screw the antenna tight, stand it upright, and clear what blocks it."]
