# A servo points at whatever moves before a fixed camera.
# Run it with: agentkit run examples/follow/dataflow.yml --sim
name: follow
nodes:
  - id: camera
    kind: camera
    config: {device: /dev/video0, width: 640, height: 480}
  - id: finder
    path: finder.py
    python: .venv
    build: python3 -m venv .venv && .venv/bin/pip install --quiet ../../python numpy
    config: {field_of_view: 60}
    inputs:
      # While the finder is busy, the camera drops frames. So a recording has just those that it saw.
      image: {source: camera/image, queue_size: 1, queue_policy: backpressure}
    outputs: [angle]
  - id: pan
    kind: servo
    config: {line: GPIO18, safe: off}
    inputs:
      set: {source: finder/angle, input_timeout: 5s}
  - id: print
    kind: log
    inputs: {angle: finder/angle}
