schema_version: "1.1"
skill_id: unlock
description: Gives the site the phone's code, and opens the lock if the site accepts it.
workflow:
  # The page comes first, so that the code is fresh when it is typed.
  - step_id: form
    action: desk.navigate
    params: {url: "${SITE:-http://127.0.0.1:8702}/"}
    retry_policy: {max_attempts: 5}
  - step_id: app
    action: phone.launch
    params: {app: "${APP:-sim.authenticator}"}
  - step_id: code
    action: phone.read
    params: {target: {id: code}}
  - step_id: enter
    action: desk.type
    params: {target: {role: textbox, name: Code}, text: "{{code.text}}"}
  - step_id: verify
    action: desk.click
    params: {target: {role: button, name: Verify}}
  - step_id: answer
    action: desk.read
    params: {target: {role: status}}
  - step_id: accepted
    action: core.assert
    params: {that: answer.text == "Access granted", message: The site did not accept the code}
  - step_id: open
    action: lock.set
    params: {state: on}
success_criteria:
  - description: The lock is open
    action: lock.get
    condition: result.state
