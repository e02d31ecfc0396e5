# Two nodes in Python. Run it with: agentkit run examples/python/dataflow.yml --sim
nodes:
  - id: sensor
    kind: temperature
    inputs: {tick: timer/500ms}
  - id: average
    path: average.py
    python: .venv
    build: python3 -m venv .venv && .venv/bin/pip install --quiet ../../python
    config: {window: 3}
    inputs: {reading: sensor/reading}
    outputs: [mean]
  - id: print
    kind: log
    inputs: {mean: average/mean}
  - id: too-hot
    kind: map
    config: {expr: mean > 30}
    inputs: {mean: average/mean}
  - id: fan
    path: fan.py
    python: .venv
    config: {file: /sys/class/leds/fan/brightness, on_fault: on}
    inputs:
      set: {source: too-hot/value, input_timeout: 5s}
