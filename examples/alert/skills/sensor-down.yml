schema_version: "1.1"
skill_id: sensor-down
description: Sends an alert when the sensor crashes or falls silent.
trigger:
  type: event
  source: core/events
  when: >-
    event.type == "node_failed" && event.node == "sensor" ||
    event.type == "input_timed_out" && event.node == "too-hot"
  cooldown: 10m
workflow:
  - step_id: alert
    action: phone.send
    params: {title: The sensor is down, text: "{{event.message}}"}
    retry_policy: {max_attempts: 8, delay: 5s}
