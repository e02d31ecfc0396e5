schema_version: "1.1"
skill_id: water
description: Waters the beds each morning.
trigger: {type: schedule, cron: "0 6 * * *"}
inputs: {length: {default: 2m}}
workflow:
  # The relay ends the hold by itself, whatever becomes of this run or of the core.
  - {step_id: pump, action: pump.set, params: {state: true, hold: "{{length}}"}}
