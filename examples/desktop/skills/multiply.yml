schema_version: "1.1"
skill_id: multiply
description: Computes 77 × 6 with the calculator's buttons.
workflow:
  - {step_id: start, action: desk.launch, params: {app: calculator}}
  - step_id: keys
    for_each: ["7", "7", "×", "6", "="]
    as: key
    steps:
      - {step_id: key_press, action: desk.click, params: {target: {role: button, name: "{{key}}", within: {role: window, name: Calculator}}}}
  - {step_id: done, action: desk.wait, params: {target: {role: option, has: 77×6}}}   # its line in the history
  - {step_id: answer, action: desk.read, params: {target: {role: textbox, nth: 0, within: {role: window, name: Calculator}}}}
  - {step_id: quit, action: desk.close, params: {target: {role: window, name: Calculator}}}
success_criteria:
  - condition: answer.value == "462"
