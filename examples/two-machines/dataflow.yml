# A thermostat that stays on a board, and a warning lamp there that the hub drives.
#
#   hub:    agentkit run --listen :7447
#           agentkit invite pi
#   board:  agentkit daemon --join TOKEN
#
# `agentkit run --sim` runs it all on one machine.
name: two-machines
nodes:
  # These three need only each other, so they go on when the hub is lost.
  - id: sensor
    kind: temperature
    deploy: {machine: pi}
    config: {driver: ds18b20}
    inputs: {tick: timer/1s}
  - id: too-hot
    kind: rule
    deploy: {machine: pi}
    config: {when: reading.celsius > 30, until: reading.celsius < 28}
    inputs: {reading: sensor/reading}
  - id: fan
    kind: relay
    deploy: {machine: pi}
    config: {line: GPIO17}
    inputs:
      set: {source: too-hot/state, input_timeout: 5s}

  # This rule runs on the hub, so its lamp goes off when the hub is lost.
  - id: far-too-hot
    kind: rule
    config: {when: reading.celsius > 33}
    inputs: {reading: sensor/reading}
  - id: lamp
    kind: led
    deploy: {machine: pi}
    config: {line: GPIO27}
    inputs:
      set: {source: far-too-hot/state, input_timeout: 5s}
