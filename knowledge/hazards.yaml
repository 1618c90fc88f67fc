# When `expert scan` finds the water itself bad, and how it says so. The levels that each species
# bears are in species.yaml, and docs/reference/checks.md has the why.
#
#   lasts              how long the readings must be bad
#   apart              bad readings no farther apart than this are one incident
#   cause              what an alert gives as the likeliest cause, where no fault is known
#   advice             while it is dangerous
#   advice_afterwards  once it is over, or while it is only a stress; by default, the same
version: 1

# Added to a water incident where a check suspects the probe as well,
doubt: The {channel} probe was suspect too, but only a test by hand can clear the water.
# and put first in the advice for that probe.
water_first: >-
  It may be the water, not the probe. Test the water by hand before you touch the probe.

hazards:
  low_oxygen:
    limit: 3    # mg/L. A species or a site file can raise it, and never lower it.
    lasts: 1h   # In all: short dips add up.
    apart: 2h
    deep: 2     # mg/L. Deaths begin here, so any dip under it counts at once.
    title: Low oxygen
    cause: &demand The stock and the algae are using more oxygen than the water takes in.
    evidence: Oxygen was under {limit} mg/L for {duration}, down to {lowest} mg/L at {when}.
    estimated: >-
      Oxygen was probably under {limit} mg/L for {duration}, down to about {lowest} mg/L at {when}.
    just_begun: Oxygen was {lowest} mg/L at the last reading, at {when}; the limit is {limit}.
    dips: That was in {count} separate dips.
    weather: >-
      It was also low in {count} of the {others} other ponds at about that time, which points to
      the weather.
    lately: It has been low on {count} of the last {others} nights.
    doubt: The oxygen probe was suspect too, but only a handheld meter can clear the water.
    meter: The handheld meter read {lowest} mg/L at {when}; the limit is {limit}.
    meter_untimed: The handheld meter read {lowest} mg/L on {when}; the limit is {limit}.
    allowed: The probe was reading too high, so {size} mg/L was taken off what it showed.
    # This takes the place of the first step once a meter has read low.
    measured_step: &run_them Aerate now, and see that every aerator is running.
    advice: &aerate
      - Check the water with a handheld meter and aerate now. If you have no meter, aerate anyway.
      - Hold back feed until oxygen has recovered, and look for fish gasping at the surface.
      - &earlier Run the aerators earlier on the next nights, above all after a dull, still day.
    advice_afterwards: &next_nights
      - Check the water with a handheld meter before dawn, and aerate through the night.
      - *earlier
      - Feed less while oxygen keeps dipping.
    check_next: &meter Measure oxygen beside the probe with a handheld meter.

  unusual_oxygen:  # Stock that is used to rich water suffers long before 3 mg/L.
    share: 0.7  # Of the pond's usual lowest reading of a night,
    limit: 5    # and under this many mg/L.
    usual_of: 14d
    lasts: 1h
    apart: 2h
    title: Low oxygen for this pond
    cause: *demand
    evidence: >-
      Oxygen was far under this pond's usual low of {level} mg/L for {duration}, down to {lowest}
      mg/L at {when}.
    advice: *aerate
    advice_afterwards: *next_nights
    check_next: *meter

  falling_oxygen:
    within: 70min  # It will pass the limit this soon,
    near: 1        # or, when it is already within this many mg/L,
    within_if_near: 105min
    title: Oxygen is falling
    cause: *demand
    evidence: >-
      Oxygen was {last} mg/L at {when}, and falling by {pace} mg/L an hour. That left about
      {duration} before it would pass {limit} mg/L.
    advice:
      - *run_them
      - Check the water with a handheld meter, and look for fish gasping at the surface.
      - Hold back feed until oxygen has recovered.
    check_next: *meter

  ammonia:  # Only the un-ionised part is toxic, and it grows with pH and temperature.
    assumed_ph: 8.5           # Where the node does not measure them: a fed pond in the afternoon.
    assumed_temperature: 28
    lasts: 1h
    apart: &week 7d  # It comes back each afternoon.
    title: High ammonia
    cause: Waste and uneaten feed have built up.
    evidence: >-
      The toxic (un-ionised) part of the ammonia was over {limit} mg/L for {duration}, up to
      {highest}.
    measured: The probe read {level} mg/L of total ammonia then, at pH {ph} and {temperature} °C.
    assumed: >-
      The probe read {level} mg/L of total ammonia then. For want of readings, the water was taken
      to be at pH {ph} and {temperature} °C.
    advice:
      - Test ammonia and pH by hand. If you cannot, act as if it is true.
      - Stop feeding and fertilising, and aerate.
      - Change some of the water, if you have clean water. Add no lime, which makes it more toxic.
    advice_afterwards:
      - Test ammonia and pH by hand in the afternoon, when ammonia is most toxic.
      - Feed less, remove uneaten feed and dead stock, and add no fertiliser.
    check_next: Test ammonia with a kit, and pH with a handheld meter.

  ph_high:
    lasts: 1h
    apart: *week
    title: High pH
    cause: Thick algae raise the pH by day.
    evidence: &over "{Channel} was over {limit} {unit} for {duration}, up to {highest}."
    advice:
      - Test pH and ammonia by hand. If you cannot, act as if it is true.
      - Stop feeding, liming and fertilising, and do not handle or stock fish.
      - Change some of the water, if you have clean water. Do not pour in acid.
    advice_afterwards:
      - Test pH and ammonia by hand in the afternoon. High pH makes ammonia more toxic.
      - Thick algae raise the pH by day, so feed and fertilise less, and add no lime.
    check_next: &ph_meter Measure pH beside the probe with a handheld meter or a kit.

  ph_low:
    lasts: 1h
    apart: *week
    title: Low pH
    cause: Acid soil or run-off, or water with too little lime.
    evidence: &under "{Channel} was under {limit} {unit} for {duration}, down to {lowest}."
    advice:
      - Test pH by hand. Add nothing to the water until a test agrees with the probe.
      - Stop feeding, aerate, and keep run-off from the banks out of the pond.
      - Add crushed limestone (agricultural lime) a little at a time. Never use quicklime.
    advice_afterwards:
      - Test pH by hand at dawn, and alkalinity if you can.
      - If the test agrees, add crushed limestone (agricultural lime) a little at a time.
    check_next: *ph_meter

  too_warm:
    lasts: 1h
    apart: *week
    title: Water too warm
    cause: Hot weather over shallow or still water.
    evidence: *over
    advice:
      - Check the water with a handheld thermometer, at the depth where the fish are.
      - Aerate and hold back feed. Warm water holds less oxygen, and the stock needs more.
      - Add cooler water or shade if you can, and do not handle the stock.
    check_next: &thermometer Measure the water beside the probe with a handheld thermometer.

  too_cold:
    lasts: 1h
    apart: *week
    title: Water too cold
    cause: &cold Cold weather, or cold water flowing in.
    evidence: *under
    advice: &keep_warm
      - Check the water with a handheld thermometer, at the depth where the fish are.
      - Hold back feed, and do not handle the stock.
      - Keep cold water from flowing in, and deepen, cover or warm the pond if you can.
    check_next: *thermometer

  sudden_cold:  # For a species with no limit for cold, or where none is named.
    stress: 6   # °C under the pond's usual lowest reading of a night.
    danger: 10
    usual_of: 7d
    lasts: 1h
    apart: *week
    title: Water suddenly cold
    cause: *cold
    evidence: >-
      The water was far under its usual low of {level} °C for {duration}, down to {lowest} °C.
    advice: *keep_warm
    check_next: *thermometer
