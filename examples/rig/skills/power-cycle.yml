schema_version: "1.1"
skill_id: power-cycle
description: Power-cycles the device, which must boot with no panic and connect to its app.
inputs:
  boot_wait: {type: duration, default: 20s, description: The longest wait for the boot line}
  app_wait: {type: duration, default: 10s, description: "The longest wait for the app's status, up to 2m"}
  rest: {type: duration, default: 1s, description: How long the power stays off at least}
  soak: {type: duration, default: 2s, description: How long the log is watched after the app has connected}
workflow:
  - step_id: app
    action: phone.launch
    params: {app: "${APP:-sim.companion}"}
  - {step_id: power_off, action: power.set, params: {state: off}}
  # Without this step, a "Connected" that is left over from before the cycle would pass.
  - step_id: dropped
    action: phone.wait
    params: {target: {id: status, text: Disconnected}, timeout: "{{app_wait}}"}
    timeout: 3m
  - {step_id: drain, action: core.sleep, params: {for: "{{rest}}"}}
  - {step_id: power_on, action: power.set, params: {state: on}}
  - step_id: booted
    action: core.wait
    params:
      source: console/line
      since: power_on
      until: value contains "Boot complete"
      fail_on: lower(value) contains "panic"
      timeout: "{{boot_wait}}"
  - step_id: connected
    action: phone.wait
    params: {target: {id: status, text: Connected}, timeout: "{{app_wait}}"}
    timeout: 3m
  # A panic may also follow the boot line. This wait must find none in the whole log, and so run out.
  - step_id: find_panic
    action: core.wait
    params: {source: console/line, since: power_on, until: lower(value) contains "panic", timeout: "{{soak}}"}
    expect_error: business
success_criteria:
  - description: The app is still connected
    type: element_exists
    condition: {node: phone, target: {id: status, text: Connected}}
