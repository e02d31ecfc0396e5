# Plays a video full screen, and passes only if it really plays. It needs Chromium.
#
#   go run ./examples/video/site &
#   agentkit skill run play-video -f examples/video/dataflow.yml
#
# To watch, set VISIBLE=true.
name: video
nodes:
  - id: browser
    kind: browser
    config:
      allow: [127.0.0.1]
      visible: ${VISIBLE:-false}
