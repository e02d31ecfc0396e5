# A skill, and not a wire, works the LED here, so each decision is in the journal.
#
#   agentkit skill run heat-light -f examples/heat/dataflow.yml --sim
#   agentkit runs
name: heat
nodes:
  - id: sensor
    kind: temperature
    config: {driver: ds18b20}
  - id: led
    kind: led
    config: {line: GPIO17, safe: off}
