schema_version: "1.1"
skill_id: note
description: Saves a text in Mousepad, by the dialog that it opens when asked to close.
inputs: {text: {required: true}, path: {required: true}}
workflow:
  - {step_id: start, action: desk.launch, params: {app: editor}}
  - {step_id: write, action: desk.type, params: {target: {role: textbox, within: {contains: Mousepad, role: window}}, text: "{{text}}"}}
  - {step_id: early, action: desk.close, params: {target: {role: window, contains: Mousepad}}}
  - {step_id: save, action: desk.click, params: {target: {role: button, name: Save, within: {name: Save Changes}}, timeout: 20s}}
  - {step_id: where, action: desk.type, params: {target: {role: textbox, name: "Name:"}, text: "{{path}}", timeout: 20s}}
  - {step_id: confirm, action: desk.click, params: {target: {role: button, name: Save, within: {name: Save As}}}}
  - {step_id: gone, action: desk.wait, params: {target: {role: window, contains: Mousepad}, gone: true, timeout: 20s}}
success_criteria:
  - condition: not early.closed
