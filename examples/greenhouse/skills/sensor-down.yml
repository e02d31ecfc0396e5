schema_version: "1.1"
skill_id: sensor-down
description: Sends an alert when a sensor falls silent or a node fails.
trigger:
  type: event
  source: core/events
  when: event.type == "node_failed" || event.type == "input_timed_out"
  cooldown: 1h
workflow:
  - step_id: alert
    action: phone.send
    params: {title: The greenhouse needs a look, text: "{{event.node}}: {{event.message}}"}
    retry_policy: {max_attempts: 8, delay: 5s}
