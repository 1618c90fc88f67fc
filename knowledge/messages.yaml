# The shapes of the JSON messages that network servers, brokers and devices send.
# A message takes the first shape that fits. One that fits none is plain JSON, whose keys are read
# like a table's headings. A path such as a.b leads through objects and lists, and "." is the
# message itself. Of several paths, the first that leads to a value counts.
version: 1

shapes:
  The Things Stack:
    inside: [result, data]  # As its storage and its console hand messages out.
    has: [end_device_ids]
    device: [end_device_ids.dev_eui, end_device_ids.device_id]
    node: end_device_ids.device_id
    time: [received_at, uplink_message.received_at]
    readings: uplink_message.decoded_payload
    extras:
      uplink_message.last_battery_percentage.value: {is: charge %}
    gateways: {at: uplink_message.rx_metadata, id: gateway_ids.gateway_id, signal: [rssi, channel_rssi]}
    radio: lora
  ChirpStack:
    has: [deviceInfo]
    device: deviceInfo.devEui
    node: deviceInfo.deviceName
    time: [rxInfo.nsTime, time]
    readings: object
    extras:
      batteryLevel: {is: charge %, unless: [batteryLevelUnavailable, externalPowerSource]}
    gateways: {at: rxInfo, id: gatewayId, signal: rssi}
    radio: lora
  ThingsBoard device:
    has: [ts, values]
    node: [deviceName, device, node]
    time: ts
    readings: values
  ThingsBoard gateway:
    keys: node
    has: [ts, values]
    time: ts
    readings: values
  ThingsBoard history:
    keys: channel
    has: [ts, value]
    node: [device, node]
    time: ts
    channel: [key, name]
    value: value
  Tasmota sensors:
    topic: ["tele/{node}/SENSOR", "{node}/tele/SENSOR"]
    time: [arrival, Time]  # Its own time is local, and seldom says so.
    readings: "."
    ignore: [Time, ESP32]
    radio: wifi
  Tasmota state:
    topic: ["tele/{node}/STATE", "{node}/tele/STATE"]
    time: [arrival, Time]
    extras: &tasmota_signal
      Wifi.Signal: {is: signal dBm}  # Wifi.RSSI is a score out of 100.
    radio: wifi
  Tasmota state without its topic:
    has: [Time, UptimeSec, Wifi]
    time: Time
    extras: *tasmota_signal
    radio: wifi
  Home Assistant:
    inside: [event.data.new_state, data.new_state, new_state]
    has: [state, last_changed]
    time: [last_updated, last_changed]
    channel: entity_id
    value: state
    unit: attributes.unit_of_measurement
  Home Assistant statestream:
    topic: "homeassistant/sensor/{channel}/state"
    value: "."
  ESPHome:
    topic: "{node}/sensor/{channel}/state"
    value: "."
    radio: wifi
  Housekeeping:  # A shape with nothing to read is passed over.
    topic: ["$SYS/#", "homeassistant/#", "tasmota/discovery/#", "esphome/#", "+/debug", "stat/#",
            "cmnd/#", "tele/+/INFO1", "tele/+/INFO2", "tele/+/INFO3", "+/switch/+/state",
            "+/binary_sensor/+/state", "zigbee2mqtt/bridge/#"]
  One value to a topic:
    topic: ["{node#}/{channel}/state", "{node#}/{channel}/value", "{node#}/{channel}", "{channel}"]
    value: "."
  One value to a topic, in an object:
    topic: ["{node#}/{channel}/state", "{node#}/{channel}/value", "{node#}/{channel}"]
    has: [value]
    only: [value, unit, units, time, timestamp, ts, quality]
    time: [time, timestamp, ts]
    value: value
    unit: [unit, units]

# A record of a message with its topic, as `mosquitto_sub -F %j` or Node-RED saves it.
captured:
  topic: topic
  payload: payload
  arrival: [tst, time, timestamp, ts, received_at]
  retained: retain
  node: [node, device]
# Payloads that tell only whether a device is connected.
greetings: [online, offline]

# The objects in a list of readings. One with a time of its own is backfilled history.
items:
  name: [measurementId, name, key, variable, parameter, channel, type]
  value: [measurementValue, value]
  unit: [unit, units]
  time: [timestamp, ts, time]
  node: [node, device, device_id, pond, tank]  # In plain JSON, such an object is another node's.
# A bridge's channels are a bare number, or one behind these words. Only the user knows what they are.
numbered: [modbus chn, chn, channel, field]
