schema_version: "1.1"
skill_id: cool
description: Runs the fan and lights the LED if the room is over the limit.
trigger: {type: api}
inputs:
  limit: {type: number, default: 30, description: Degrees Celsius}
workflow:
  - {step_id: read, action: sensor.read}
  - {step_id: blow, action: fan.set, params: {state: "{{read.celsius > limit}}"}}
  - {step_id: light, action: led.set, params: {state: "{{read.celsius > limit}}"}}
