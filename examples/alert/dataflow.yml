# A thermostat that tells your phone, through ntfy, when its sensor dies.
# Whoever knows a topic's name can read it, so the name is a secret.
#
#   export NTFY_URL=https://ntfy.sh AGENTKIT_SECRET_TOPIC=a-name-that-nobody-guesses
#   agentkit run examples/alert/dataflow.yml --sim
#
# To break the simulated sensor, write a word to sim/temperature/sensor in the state folder.
name: alert
nodes:
  - id: sensor
    kind: temperature
    config: {driver: ds18b20}
    inputs: {tick: timer/1s}
  - id: too-hot
    kind: rule
    config: {when: reading.celsius > 30, until: reading.celsius < 28}
    inputs:
      reading: {source: sensor/reading, input_timeout: 5s}
  - id: led
    kind: led
    config: {line: GPIO17, safe: off}
    inputs:
      set: {source: too-hot/state, input_timeout: 5s}
  - id: phone
    kind: notify
    config:
      webhook:
        url: "${NTFY_URL}/{{secret.TOPIC}}"
        headers: {Title: "{{title}}", Priority: high}
