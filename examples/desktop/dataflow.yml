# A skill works GNOME's calculator, on a display that no monitor shows. It needs
# the packages xvfb, dbus-daemon, at-spi2-core and gnome-calculator.
#
#   agentkit skill run multiply -f examples/desktop/dataflow.yml
#
# To watch it on your own desktop, close any calculator there and remove `display`.
name: desktop
nodes:
  - id: desk
    kind: desktop
    config:
      display: virtual
      apps:
        calculator: [./calculator.sh]
