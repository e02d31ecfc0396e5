# yaml-language-server: $schema=dataflow.schema.json
nodes:
  - id: my-device
    kind: exec
    config:
      command: [sh, node.sh, /sys/class/thermal/thermal_zone0/temp]
      actions:
        read: {risk: read, description: Takes one reading.}
    inputs: {tick: timer/1s}
    outputs: [reading]
  - id: print
    kind: log
    inputs: {reading: my-device/reading}
