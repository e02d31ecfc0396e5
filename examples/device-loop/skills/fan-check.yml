schema_version: "1.1"
skill_id: fan-check
description: The board switches its fan on and says so, and is no hotter than the limit.
inputs:
  limit: {default: 40, description: The most degrees Celsius that pass}
workflow:
  - {step_id: fan_on, action: fan.set, params: {state: on}}
  - step_id: announced
    action: core.wait
    params: {source: fan/state, since: fan_on, until: value == true, timeout: 10s}
  - {step_id: read, action: sensor.read}
  - step_id: cool
    action: core.assert
    params: {that: read.celsius <= limit, message: The board is too hot}
success_criteria:
  - {description: The fan is still on, action: fan.get, condition: result.state}
finally:
  - {step_id: fan_off, action: fan.set, params: {state: off}}
