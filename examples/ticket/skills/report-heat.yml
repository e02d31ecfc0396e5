schema_version: "1.1"
skill_id: report-heat
description: Files a ticket when the room is too hot, at most once an hour.
trigger: {type: event, source: too-hot/state, when: event, cooldown: 1h}
workflow:
  - {step_id: read, action: sensor.read}
  - step_id: form
    action: desk.navigate
    params: {url: "${SITE:-http://127.0.0.1:8701}/tickets"}
  - step_id: details
    action: desk.type
    params: {target: {role: textbox, name: Details}, text: "The server room is at {{read.celsius}} °C"}
  - step_id: priority
    action: desk.select
    params: {target: {role: combobox, name: Priority}, option: High}
  - step_id: file
    action: desk.click
    params: {target: {role: button, name: File ticket}}
  - step_id: proof
    action: desk.read
    params: {target: {id: details}}
success_criteria:
  - description: The site shows the ticket as it was typed
    condition: proof.text == details.value
  - type: element_exists
    condition: {node: desk, target: {text: "Priority: High"}}
  - description: The LED is on
    action: led.get
    condition: result.state
