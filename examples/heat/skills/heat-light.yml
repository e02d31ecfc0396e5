schema_version: "1.1"
skill_id: heat-light
description: Lights the LED while the room is over the limit.
trigger: {type: schedule, cron: "*/5 * * * *"}
inputs:
  limit: {type: number, default: 30, description: Degrees Celsius}
workflow:
  - step_id: read
    action: sensor.read
    retry_policy: {max_attempts: 3, delay: 500ms}
  - step_id: light
    action: led.set
    params: {state: "{{read.celsius > limit}}"}
success_criteria:
  - description: The LED shows the reading
    action: led.get
    condition: result.state == (read.celsius > limit)
