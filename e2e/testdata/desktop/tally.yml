schema_version: "1.1"
skill_id: tally
description: Works the AccessKit program.
workflow:
  - {step_id: start, action: desk.launch, params: {app: tally}}
  - {step_id: item, action: desk.type, params: {target: {role: textbox, name: Item}, text: Green tea, timeout: 20s}}
  - {step_id: one, action: desk.click, params: {target: {role: button, name: Add}}}
  - {step_id: added, action: desk.wait, params: {target: {text: Total 1}, timeout: 20s}}
  - {step_id: double, action: desk.click, params: {target: {role: checkbox, name: Double}}}
  - {step_id: two, action: desk.click, params: {target: {role: button, name: Add}}}
  - {step_id: total, action: desk.wait, params: {target: {text: Total 3}, timeout: 20s}}
success_criteria:
  - {action: desk.read, params: {target: {role: checkbox, name: Double}}, condition: result.checked}
