name: invert
nodes:
  - id: pixels
    kind: map
    config: {expr: "[0, 100, 255]"}
    inputs: {tick: timer/500ms}
  - id: invert
    build: go build -o invert .
    path: ./invert
    inputs: {image: pixels/value}
    outputs: [negative]
  - id: bright
    kind: rule
    config: {when: mean(negative) > 127}
    inputs: {negative: invert/negative}
  - id: print
    kind: log
    inputs: {negative: invert/negative, bright: bright/state}
