schema_version: "1.1"
skill_id: register
description: Fills in a form. The test puts the id of each screen in turn where this has the browser's.
workflow:
  - {step_id: who, action: web.type, params: {target: {role: textbox, name: Name}, text: Ada 王, timeout: 20s}}
  - {step_id: size, action: web.select, params: {target: {role: combobox, name: Size}, option: Large}}
  - {step_id: news, action: web.click, params: {target: {role: checkbox, name: Newsletter}}}
  - {step_id: send, action: web.click, params: {target: {role: button, name: Register}}}
  - {step_id: done, action: web.wait, params: {target: {text: Registered Ada 王}, timeout: 20s}}
