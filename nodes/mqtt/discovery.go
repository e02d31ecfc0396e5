package mqtt

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"agentkit/bridges/mqtt"
)

// The payloads that Home Assistant expects unless it is told otherwise.
const (
	payloadOn      = "ON"
	payloadOff     = "OFF"
	payloadUnknown = "None"
	payloadOnline  = "online"
	payloadOffline = "offline"
	// birthTopic does not follow the discovery prefix.
	birthTopic = "homeassistant/status"
)

type homeConfig struct {
	ID            string                  `json:"id" required:"true" doc:"The device's id, unique on the broker; its topics are under agentkit/ID/"`
	Name          string                  `json:"name" doc:"The device's name as shown (default: its id)"`
	Prefix        string                  `json:"prefix" default:"homeassistant" doc:"Home Assistant's discovery prefix"`
	Sensors       map[string]sensorConfig `json:"sensors" doc:"Inputs by name, each a number or a short text"`
	BinarySensors map[string]entityConfig `json:"binary_sensors" doc:"Inputs by name, each on or off"`
	Switches      map[string]entityConfig `json:"switches" doc:"Switches by name: commands come out of output NAME, and the true state goes into input NAME_state"`
}

type entityConfig struct {
	Name        string `json:"name" doc:"The name as shown (default: the key)"`
	DeviceClass string `json:"device_class" doc:"One of Home Assistant's device classes, such as temperature, door or outlet"`
}

type sensorConfig struct {
	entityConfig
	Unit       string `json:"unit" doc:"The unit of measurement, such as °C"`
	StateClass string `json:"state_class" enum:"measurement,total,total_increasing" doc:"Have Home Assistant keep statistics of this sort"`
}

// discovery is the message from which Home Assistant makes an entity.
type discovery struct {
	Name              string `json:"name"`
	UniqueID          string `json:"unique_id"`
	StateTopic        string `json:"state_topic"`
	CommandTopic      string `json:"command_topic,omitempty"`
	AvailabilityTopic string `json:"availability_topic"`
	DeviceClass       string `json:"device_class,omitempty"`
	Unit              string `json:"unit_of_measurement,omitempty"`
	StateClass        string `json:"state_class,omitempty"`
	Device            struct {
		Identifiers []string `json:"identifiers"`
		Name        string   `json:"name"`
	} `json:"device"`
	Origin struct {
		Name string `json:"name"`
	} `json:"origin"`
}

func (c *homeConfig) topic(levels ...string) string {
	return "agentkit/" + c.ID + "/" + strings.Join(levels, "/")
}

func (c *homeConfig) availability(payload string) mqtt.Message {
	return kept(c.topic("availability"), payload)
}

func kept(topic, payload string) mqtt.Message {
	return mqtt.Message{Topic: topic, Payload: []byte(payload), QoS: 1, Retain: true}
}

// announcement describes one entity. A component is sensor, binary_sensor or switch.
func (c *homeConfig) announcement(component, key string, e sensorConfig) (mqtt.Message, error) {
	d := discovery{
		Name: cmp.Or(e.Name, key), UniqueID: c.topic(key), StateTopic: c.topic(key, "state"), AvailabilityTopic: c.topic("availability"),
		DeviceClass: e.DeviceClass, Unit: e.Unit, StateClass: e.StateClass,
	}
	if component == "switch" {
		d.CommandTopic = c.topic(key, "set")
	}
	d.Device.Identifiers, d.Device.Name, d.Origin.Name = []string{"agentkit/" + c.ID}, cmp.Or(c.Name, c.ID), "AgentKit"
	payload, err := json.Marshal(d)
	return kept(strings.Join([]string{c.Prefix, component, c.ID, key, "config"}, "/"), string(payload)), cmp.Or(checkID(key), err)
}

// checkID keeps to what Home Assistant accepts as a level of a discovery topic.
func checkID(id string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if id == "" || len(id) > 64 || strings.Trim(id, allowed) != "" {
		return errors.New("write up to 64 of a-z, A-Z, 0-9, _ and - here, and anything else under name")
	}
	return nil
}
