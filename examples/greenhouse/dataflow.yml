# yaml-language-server: $schema=../../schemas/dataflow.schema.json
#
# A greenhouse on a Raspberry Pi: an SHT3x for the air, a soil probe on an ADS1115,
# and a two-relay board for the fan and the pump. The schedule and the alerts are in skills/.
#
#   agentkit run examples/greenhouse/dataflow.yml --sim
#   agentkit call past.query series=air since=24h
#
# To play the world, write a number to sim/temperature/air or sim/volts/soil in the
# state folder. A word there breaks that sensor.
name: greenhouse
nodes:
  - id: air
    kind: temperature
    config: {driver: sht3x}
    inputs: {tick: timer/5s}
  - id: soil
    kind: ads1115
    config: {channel: 0}
    inputs: {tick: timer/5s}

  - id: stuffy
    kind: rule
    config:
      when: air.celsius > 30 || humidity > 85
      until: air.celsius < 27 && humidity < 80
    inputs:
      air: {source: air/reading, input_timeout: 30s}
      humidity: {source: air/humidity, input_timeout: 30s}
  - id: fan
    kind: relay
    # Heat kills plants sooner than a draught does, so the fan runs if its sensor dies.
    config: {line: pin 11, active_low: true, safe: off, on_fault: on}
    inputs:
      set: {source: stuffy/state, input_timeout: 30s}

  - id: pump
    kind: relay
    # Whoever switches it on, it cannot flood the beds.
    config: {line: pin 13, active_low: true, max_on: 5m}
  - id: dry
    kind: rule
    # A capacitive probe gives more volts in drier soil. Measure your own, wet and dry.
    config: {when: volts > 2.4, until: volts < 2.2}
    inputs:
      volts: {source: soil/volts, input_timeout: 30s}

  - id: past
    kind: history
    config: {keep: 31d}
    inputs:
      air: air/reading
      humidity: air/humidity
      soil: soil/volts
      fan: fan/state
      pump: pump/state

  - id: phone
    kind: notify
    # Alerts go to the log. To get them through ntfy, take the # from the next line.
    # config: {webhook: {url: "${NTFY_URL}/{{secret.TOPIC}}", headers: {Title: "{{title}}"}}}
