# Both directions in one flow: heat files a ticket on a web site, and an alert on a
# web page drives a pin. It needs Chromium.
#
#   go run ./examples/ticket/site &
#   agentkit run examples/ticket/dataflow.yml --sim
#
# Then see http://127.0.0.1:8701/tickets, and raise an alert at http://127.0.0.1:8701/.
name: ticket
nodes:
  - id: sensor
    kind: temperature
    config: {driver: ds18b20}
    inputs: {tick: timer/1s}
  - id: too-hot
    kind: rule
    config: {when: reading.celsius > 30, until: reading.celsius < 28}
    inputs: {reading: sensor/reading}
  - id: led
    kind: led
    config: {line: GPIO17}
    inputs:
      set: {source: too-hot/state, input_timeout: 5s}
  - id: desk                      # skills/report-heat.yml works this one
    kind: browser
    config: {allow: [127.0.0.1]}

  - id: wall                      # a browser of its own, which stays on the dashboard
    kind: browser
    config:
      url: "${SITE:-http://127.0.0.1:8701}/"
      allow: [127.0.0.1]
      read_only: true
  - id: watch
    kind: screen-tree
    config:
      queries:
        alarm: {target: {role: alert}}
    inputs: {tree: wall/tree}
  - id: siren
    kind: led
    config: {line: GPIO27, on_fault: on}   # a dashboard that cannot be seen is an alarm too
    inputs:
      set: {source: watch/alarm, input_timeout: 5s}
