# A board with a thermometer and a fan, and the hub that tests it. SKILL.md has the
# loop for a coding assistant, and docs/device-loop.md walks through it.
#
#   hub:    agentkit run --listen :7447
#           agentkit invite pi
#   board:  agentkit daemon --allow-deploy --join TOKEN
#
# `agentkit skill run fan-check -f dataflow.yml --sim` tries the case on one machine.
name: bench
nodes:
  - id: sensor
    kind: temperature
    deploy: {machine: pi}
    config: {driver: ds18b20}
    inputs: {tick: timer/1s}
  - id: fan
    kind: relay
    deploy: {machine: pi}
    config: {line: GPIO17}
  - id: ai                        # asked only by --hypotheses, and only then needs a model
    kind: ai
