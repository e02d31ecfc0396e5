name: magnitude
nodes:
  - id: samples
    kind: map
    config: {expr: "{x: [1.5, 0.3], y: [2, 0.4]}"}
    inputs: {tick: timer/500ms}
  - id: measure
    build: go build -o magnitude .
    path: ./magnitude
    inputs: {vectors: samples/value}
    outputs: [lengths]
  - id: shaken
    kind: rule
    config: {when: max(lengths) > 2}
    inputs: {lengths: measure/lengths}
  - id: print
    kind: log
    inputs: {lengths: measure/lengths, shaken: shaken/state}
