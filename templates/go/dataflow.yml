# yaml-language-server: $schema=dataflow.schema.json
nodes:
  - id: my-device
    build: go build -o bin/ .
    path: bin/my-device-node
    config: {file: /sys/class/thermal/thermal_zone0/temp}
    inputs: {tick: timer/1s}
    outputs: [reading]
  - id: print
    kind: log
    inputs: {reading: my-device/reading}
