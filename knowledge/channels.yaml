# How loggers name their columns, and what their units and error codes mean.
# Letter case, spaces and punctuation do not count: "Batt V" also matches BattV and batt_v.
# Where two columns fit one channel, the name that stands earlier in its list wins.
version: 1

# A channel's first unit is the standard one: standard = written * times + plus.
# Where a file gives no unit, the first whose `typical` range holds the median reading is taken.
channels:
  do:
    label: dissolved oxygen
    vital: yes  # Every probe is read, and of two readings for one time the lower is kept.
    names: [salinity adjusted do, do adj, do, dissolved oxygen, disolved oxygen, diss oxygen,
            odo, rdo, ldo, hdo, oxygen, o2, doxy, oxy, doobs, oxigeno disuelto, oxigenio
            dissolvido, oxigeno, oxigenio, oxygene dissous, oxygene, od, sauerstoff, oksigen
            terlarut, oksigen, oksygen, sauerstoffgehalt, zuurstof, ossigeno, oxy hoa tan, oksijen,
            ilt, syre, happi, tlen, kyslik, кислород, 溶解氧, 溶氧, 溶存酸素, 용존산소, do min]
    not_with: [charge, gain, phase, demand]
    units:
      mg/L: {spelled: [ppm, g/m3, mg l-1, mg per l], typical: [0, 30]}
      "% saturation":
        spelled: ["%", "% sat", "% air sat", "% air saturation", sat, saturation, pct, percent, perc,
                  "% local", saturacion, saturacao, saturazione, sattigung, metning]
        typical: [30, 300]
        saturation: yes
      µg/L: {spelled: [ppb], times: 0.001, typical: [1000, 30000]}
      µmol/L: {spelled: [um, umol, umol/kg, mmol/m3], times: 0.031998}
      mL/L: {times: 1.429}
  temperature:
    label: water temperature
    names: [water temperature, water temp, temperature, temp, wtemp, wtr, tw, t, tmp,
            temperatura, temperatur, wassertemperatur, wassertemp, temperatuur, watertemperatuur,
            suhu, nhiet đo, lampotila, температура, ds18b20, 水温, 温度, 수온]
    not_with: [air, ambient, atm, outside, room, soil, cpu, mcu, board, pcb, box, case, chip,
               enclosure, internal, logger, rtc, p, panel, battery, batt, dew, dht, coefficient,
               reference, ref]
    units:
      °C: {spelled: [deg c, degrees c, celsius, oc], typical: [-5, 45], error_codes: [-127, 85]}
      °F:
        spelled: [deg f, degrees f, fahrenheit]
        times: 0.5555555555555556
        plus: -17.77777777777778
        typical: [45, 110]
        error_codes: [-196.6, 185, -127]
      K: {spelled: [kelvin], plus: -273.15, typical: [268, 318]}
  ph:
    label: pH
    names: [ph, acidity, 酸碱度, ph值]
    units:
      pH: {spelled: [su, ph units, units]}
  conductivity:
    label: conductivity
    names: [specific conductivity, specific conductance, sp cond, spc, conductivity, electrical
            conductivity, actual conductivity, conductance, cond, ec, conductividad,
            condutividade, leitfahigkeit, 电导率]
    not_with: [nlf]
    units:
      mS/cm: {spelled: [ms, ds/m, mmho/cm], typical: [0, 80]}
      µS/cm: {spelled: [us, umho/cm], times: 0.001, typical: [80, 80000]}
      S/m: {times: 10}
      mS/m: {times: 0.01}
  orp:
    label: redox potential
    names: [orp, redox, redox potential, oxidation reduction potential, 氧化还原电位]
    units:
      mV: {spelled: [millivolts], typical: [-900, 900]}
      V: {spelled: [volts], times: 1000}
  ammonia:
    label: ammonia
    names: [ammonia, total ammonia, tan, nh3, nh3 n, ammonia n, ammonium, ammonium n, nh4, nh4 n,
            amonia, amoniaco, 氨氮]
    units:
      mg/L: {spelled: [ppm, mg n/l]}
      µg/L: {spelled: [ppb], times: 0.001}
  battery:
    label: battery voltage
    # A logger's own battery (Campbell's BattV) comes before that of a sonde attached to it.
    names: [batt, battery, bat, vbat, vbatt, v battery, bv, bateria, batterie, 电池电压, 电池,
            supply voltage, batt v min, batt volt min]
    not_with: [used, cycles]
    units:
      V: {spelled: [volt, volts, voltage, vdc], typical: [-1, 30]}
      mV: &millivolts {spelled: [millivolts], times: 0.001, typical: [1500, 60000]}
      "%": {spelled: [pct, percent, percentage, soc], typical: [30, 100], channel: charge}
  charge:
    label: battery charge
    names: [state of charge]
    units:
      "%": {spelled: [pct, percent, percentage]}
  solar:
    label: solar panel voltage
    names: [solar, solar panel, pv, panel, vsolar, vpv, vpanel, 太阳能电压]
    not_with: [radiation, rad, irradiance, power, energy]
    units:
      V: {spelled: [volt, volts, voltage, vdc], typical: [-1, 60]}
      mV: *millivolts
      W/m2: {typical: [60, 1500], usable: no}
  mains:
    label: mains voltage
    names: [mains, grid, ac voltage, ac v, line voltage, vac, vmains, 市电电压]
    not_with: [power, energy, frequency]
    units:
      V: {spelled: [volt, volts, voltage, vac, vrms, rms]}
      on/off: {typical: [1, 1], usable: no}
  signal:
    label: signal strength
    names: [rssi, signal strength, signal, csq, rsrp, signal quality, 信号强度, 信号]
    not_with: [noise, snr]
    units:
      dBm: {spelled: [db], typical: [-160, -0.1], error_codes: [0]}
      CSQ: {spelled: [asu], times: 2, plus: -113, typical: [0, 31], error_codes: [99]}
      "%": {spelled: [pct, percent], typical: [31, 100], usable: no}
  salinity:
    label: salinity
    helper: yes  # Read only to turn % saturation into mg/L.
    names: [salinity, sal, salinidad, salinidade, 盐度]
    units:
      PSU: {spelled: [ppt, g/kg, g/l]}

# The columns that are not readings. `channel`, `value` and `unit` make up a long table.
roles:
  time: [timestamp, date time, date and time, time, date, created at, last changed, received at,
         recorded at, measured at, last updated, ts, dt, epoch, unix, utc, hour,
         fecha, hora, data,
         datum, zeit, uhrzeit, zeitstempel, heure, tanggal, waktu, 时间, 日期, 采集时间]
  node: [node, station, station code, pond, tank, cage, device, dev eui, logger, buoy, site,
         location, host, imei, mac, sensor, estanque, tanque, piscina, viveiro, teich, becken,
         bassin, vijver, vasca, merd, kolam, 池塘, 节点, 设备]
  channel: [channel, parameter, param, variable, field, entity, metric, measurement, quantity,
            sensor, sensor type, characteristic, type, key, name, topic, tag, parametro, parametre,
            messgrosse]
  value: [value, state, reading, result, val, measurement, payload, valor, valore, valeur, wert,
          messwert, nilai]
  unit: [unit, units, unit of measurement, uom, unidad, unidade, unite, einheit]

# A time that is spread over several columns. Of two named `mm`, the first is the month.
time_parts:
  year: [year, yr, yyyy, yy, ano, jahr, annee, tahun, 年]
  month: [month, mon, mo, mm, mes, monat, mois, bulan, 月]
  day: [day, dd, dy, dia, tag, jour, hari, 日]
  day_of_year: [day of year, doy, julian day, jday]
  hour: [hour, hr, hh, hora, stunde, heure, jam, 时]
  minute: [minute, min, mm, mn, minuto, menit, 分]
  second: [second, sec, ss, segundo, sekunde, seconde, detik, 秒]

words:
  # These say nothing about which column it is.
  filler: [water, avg, average, mean, smp, value, val, reading, level, measured, raw, conc,
           concentration, sensor, probe, local, id, name, no, nr, number, of, in, gsm, lora, wifi, agua]
  # With one of these, a column is about a reading, and is not the reading.
  not_readings: [flag, flags, f, qc, qa, qual, quality, cor, corr, corrected, check, status, ok,
                 alarm, alert, error, err, code, label, fault, min, max, tmn, tmx, std, sd, stdev,
                 delta, diff, rate, count, setpoint, target, limit, threshold, offset, slope, cal,
                 calibration, adc, serial, predicted, forecast, pump, relay, note, notes]
  # With one of these, a column is not the time of the reading.
  not_times: [elapsed, zone, fract, tx, up, run, start, stop, end, duration, flag, qc, cal]
  # These tell rows with one time apart, but do not name nodes.
  not_nodes: [sec, secs, second, seconds, ms, fract, sample, rep, replicate]
  # Units of other quantities. "pH mV" is no pH, and "Battery mA" is no voltage.
  other_units: [ma, amps, current, w, watts, kw, wh, kwh, ah, mah, hz, kpa, hpa, mbar, torr, lux]

cells:
  blank: ["null", none, na, n/a, nil, ".", \N]
  error: ["-", "--", "---", "----", –, —, nan, inf, err, error, ovf, fail, "#n/a", "#value!",
          "#num!", "#div/0!", "?", unavailable, unknown]
  # For any channel, unless the code lies in its unit's typical range: 7999 µS/cm is a reading.
  error_codes: [-9999, -99999, -999, -999.9, -999.99, -99.9, -99.99, -888.88, -7999, -6999, 6999,
                7999, 9999, 99999]
