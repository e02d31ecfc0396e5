# yaml-language-server: $schema=dataflow.schema.json
nodes:
  - id: my-device
    path: node.py
    python: .venv
    config: {file: /sys/class/thermal/thermal_zone0/temp}
    inputs: {tick: timer/1s}
    outputs: [reading]
  - id: print
    kind: log
    inputs: {reading: my-device/reading}
