name: thermostat
nodes:
  - id: sensor
    kind: temperature
    config: {driver: ds18b20}
    inputs: {tick: timer/1s}              # dora/timer/millis/1000 means the same
  - id: too-hot
    kind: rule
    config: {when: reading.celsius > 30, until: reading.celsius < 28}
    inputs: {reading: sensor/reading}
  - id: led
    kind: led
    config: {line: GPIO17, safe: off}
    inputs:
      set: {source: too-hot/state, input_timeout: 5s}
