// Package nodes lists the built-in node kinds. Each is a small package that uses
// the same SDK as any outside program.
package nodes

import (
	"agentkit/dataflow/node"
	"agentkit/nodes/a2a"
	"agentkit/nodes/adb"
	"agentkit/nodes/ads1115"
	"agentkit/nodes/ai"
	"agentkit/nodes/browser"
	"agentkit/nodes/button"
	"agentkit/nodes/camera"
	"agentkit/nodes/command"
	"agentkit/nodes/desktop"
	"agentkit/nodes/exec"
	"agentkit/nodes/feed"
	"agentkit/nodes/file"
	"agentkit/nodes/history"
	"agentkit/nodes/http"
	"agentkit/nodes/i2c"
	"agentkit/nodes/iio"
	"agentkit/nodes/led"
	"agentkit/nodes/log"
	"agentkit/nodes/mapper"
	"agentkit/nodes/mcp"
	"agentkit/nodes/media"
	"agentkit/nodes/modbus"
	"agentkit/nodes/mqtt"
	"agentkit/nodes/native"
	"agentkit/nodes/notify"
	"agentkit/nodes/pid"
	"agentkit/nodes/planner"
	"agentkit/nodes/pwm"
	"agentkit/nodes/relay"
	"agentkit/nodes/rule"
	"agentkit/nodes/screentree"
	"agentkit/nodes/serial"
	"agentkit/nodes/servo"
	"agentkit/nodes/spi"
	"agentkit/nodes/system"
	"agentkit/nodes/temperature"
)

// All returns every built-in kind, in order of name.
func All() []*node.Kind {
	return []*node.Kind{
		a2a.Kind,
		adb.Kind,
		ads1115.Kind,
		ai.Kind,
		browser.Kind,
		button.Kind,
		camera.Kind,
		command.Kind,
		desktop.Kind,
		exec.Kind,
		feed.Kind,
		file.Kind,
		history.Kind,
		http.Kind,
		i2c.Kind,
		iio.Kind,
		led.Kind,
		log.Kind,
		mapper.Kind,
		mcp.Kind,
		media.Kind,
		modbus.Kind,
		mqtt.Kind,
		native.Kind,
		notify.Kind,
		pid.Kind,
		planner.Kind,
		pwm.Kind,
		relay.Kind,
		rule.Kind,
		screentree.Kind,
		serial.Kind,
		servo.Kind,
		spi.Kind,
		system.Kind,
		temperature.Kind,
	}
}
