# A phone, a browser and a pin in one skill: the code that an authenticator app shows is
# typed into a web page, and once the page has accepted it, a relay switches. It needs Chromium.
#
#   go run ./examples/two-factor/site &
#   agentkit skill run unlock -f examples/two-factor/dataflow.yml --sim
#
# For a real phone, leave out --sim, set APP to your app's package, and give the skill's
# step "code" a target in that app. Without --sim, the relay on GPIO23 is real too.
name: two-factor
nodes:
  - id: phone
    kind: adb
    config: {apps: ["${APP:-sim.authenticator}"]}
  - id: desk
    kind: browser
    config: {allow: [127.0.0.1]}
  - id: lock
    kind: relay
    config: {line: GPIO23, max_on: 10s}
