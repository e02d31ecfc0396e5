//go:build linux

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"agentkit/devices/modbus/modbustest"
)

func TestModbusIsMadeSafeOnAHaltAndAfterACrash(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		w := testWorld(t, fmt.Sprintf(`
nodes:
  - id: plant
    kind: modbus
    config:
      %s: %s
      points:
        pump: {table: coil, address: 0x03, safe: off}
        speed: {table: holding, address: 1, safe: 2.5, scale: 0.1}
    inputs: {tick: timer/100ms}
    restart_policy: never`, server.Key, server.Address))
		agentkit := func(args ...string) {
			t.Helper()
			if r, err := w.run(append([]string{"agentkit"}, args...)...); err != nil || r.code != 0 {
				t.Fatalf("%v: %+v, %v", args, r, err)
			}
		}
		switchOn := func() {
			t.Helper()
			agentkit("call", "plant.set_pump", "state=on")
			agentkit("call", "plant.set_speed", "state=50")
			server.Expect("1 5 3 [1]", "1 6 1 [500]")
		}
		safe := []string{"1 5 3 [0]", "1 6 1 [25]"}

		check(t, w.start("run", "agentkit", "run"))
		server.ExpectInAnyOrder(safe...)
		var plant map[string]any
		check(t, until(func() (err error) {
			if plant, err = w.node("plant"); err == nil && plant["state"] != "running" {
				err = fmt.Errorf("plant is %v", plant["state"])
			}
			return err
		}))
		switchOn()
		agentkit("halt")
		server.ExpectInAnyOrder(safe...)
		agentkit("resume")

		switchOn()
		pid, err := script{world: w}.find("plant")
		check(t, err)
		check(t, syscall.Kill(pid, syscall.SIGKILL))
		server.ExpectInAnyOrder(safe...)
	})
}
