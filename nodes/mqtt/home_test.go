package mqtt_test

import (
	"strings"
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

const shed = `"home_assistant": {"id": "shed", "name": "The shed",
	"sensors": {"air": {"name": "Air", "unit": "°C", "device_class": "temperature", "state_class": "measurement"}},
	"binary_sensors": {"door": {"device_class": "door"}}, "switches": {"fan": {}}}`

func TestDiscoveryAtStartBirthAndReconnection(t *testing.T) {
	r := start(t, shed)
	const device = `"device":{"identifiers":["agentkit/shed"],"name":"The shed"},"origin":{"name":"AgentKit"}}`
	announced := func(air string) {
		t.Helper()
		want := `homeassistant/sensor/shed/air/config {"name":"Air","unique_id":"agentkit/shed/air","state_topic":"agentkit/shed/air/state",` +
			`"availability_topic":"agentkit/shed/availability","device_class":"temperature","unit_of_measurement":"°C","state_class":"measurement",` + device + `
agentkit/shed/air/state ` + air + `
homeassistant/binary_sensor/shed/door/config {"name":"door","unique_id":"agentkit/shed/door","state_topic":"agentkit/shed/door/state",` +
			`"availability_topic":"agentkit/shed/availability","device_class":"door",` + device + `
agentkit/shed/door/state None
homeassistant/switch/shed/fan/config {"name":"fan","unique_id":"agentkit/shed/fan","state_topic":"agentkit/shed/fan/state",` +
			`"command_topic":"agentkit/shed/fan/set","availability_topic":"agentkit/shed/availability",` + device + `
agentkit/shed/fan/state None
`
		if got := r.until("agentkit/shed/availability online"); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	announced("None")
	r.Send("air", &pb.Temperature{Celsius: 21.5})
	r.until("agentkit/shed/air/state 21.5")
	r.hear("homeassistant/status offline", "homeassistant/status online")
	announced("21.5")
	r.outage(func() {})
	announced("21.5")
	r.must(r.Stop())
	r.until("agentkit/shed/availability offline")
}

func TestStateIsUnknownWithoutAGoodValue(t *testing.T) {
	r := start(t, shed)
	r.Send("door", true)
	r.until("agentkit/shed/door/state ON")
	r.FailInput("door")
	r.until("agentkit/shed/door/state None")
	r.Send("air", 3)
	r.until("agentkit/shed/air/state 3")
	r.Send("air", map[string]int{"a": 1, "b": 2})
	r.until("agentkit/shed/air/state None")
	r.logs("takes one number")
}

func TestSwitch(t *testing.T) {
	r := start(t, shed)
	command := func(payloads string) {
		for payload := range strings.FieldsSeq(payloads) {
			r.hear("agentkit/shed/fan/set " + payload)
		}
	}
	state := func(on bool, shown string) {
		r.Send("fan_state", on)
		r.until("agentkit/shed/fan/state " + shown)
	}
	r.outage(func() { command("ON") }) // so it is retained
	command("maybe OFF ON ON")
	expect(r, "fan", false, true, true)
	r.logs("neither ON nor OFF")

	state(true, "ON")
	command("ON") // does not extend the on-time
	expect(r, "fan", true)
	state(false, "OFF") // as after max_on
	command("ON")
	expect(r, "fan", false, true)
}
