schema_version: "1.1"
skill_id: soil-dry
description: Sends an alert, at most twice a day, while the soil is dry.
trigger: {type: event, source: dry/state, when: event, cooldown: 12h}
workflow:
  - step_id: alert
    action: phone.send
    params: {title: The soil is dry, text: Check the tank and the pump.}
    retry_policy: {max_attempts: 8, delay: 5s}
