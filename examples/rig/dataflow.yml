# A test rig: a relay power-cycles a device, its serial log must show a boot line and
# no panic, and its app on the phone must show "Connected".
#
#   go run ./examples/rig/device &
#   agentkit skill run power-cycle -f examples/rig/dataflow.yml --sim
#
# The first command plays the device on the simulated board. Give it -fault panic, or
# another that -help lists, to see the test fail. For a real rig, leave out that command
# and --sim, set APP to your app's package, and give the skill your boot line and the id
# of your app's status, which `agentkit call --with adb adb.find target.text=Connected` shows.
name: rig
nodes:
  - id: power
    kind: relay
    config: {line: GPIO22}
  - id: console                   # an adapter that stays powered while the device is off
    kind: serial
    config: {port: /dev/ttyUSB0, baud: 115200}
  - id: phone
    kind: adb
    config: {apps: ["${APP:-sim.companion}"]}
