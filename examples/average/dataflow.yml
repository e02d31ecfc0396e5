name: average
nodes:
  - id: sensor
    kind: temperature
    inputs: {tick: timer/500ms}
  - id: smooth
    build: go build -o average .
    path: ./average
    config: {window: 4}
    inputs: {value: sensor/reading}
    outputs: [mean]
  - id: print
    kind: log
    inputs: {mean: smooth/mean}
