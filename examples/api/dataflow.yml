# Another program fires a skill over HTTP. See docs/triggers.md.
#
#   agentkit run --sim --serve examples/api/dataflow.yml
#   curl --oauth2-bearer "$(agentkit token add ci)" 127.0.0.1:9747/api/skills/cool -d '{"limit":20}'
name: cooler
policy:
  # The skill has its caller's rights. For any other token, the owner is asked.
  allow: [{action: "*.set", skill: cool, caller: "token:ci"}]
nodes:
  - id: sensor
    kind: temperature
    config: {driver: ds18b20}
  - id: led
    kind: led
    config: {line: GPIO17}
  - id: fan
    kind: relay
    config: {line: GPIO27}
