package nodes_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/ads1115"
	"agentkit/nodes/i2c"
	"agentkit/nodes/iio"
	"agentkit/nodes/spi"
	"agentkit/nodes/temperature"
	pb "agentkit/proto/agentkit/v1"
)

func TestSimulatedSensorsSendWhatTheirFilesHold(t *testing.T) {
	type signal struct {
		file, output, field string
		value               float64
	}
	celsius := signal{"temperature/temperature", "reading", "celsius", -3.5}
	humidity := signal{"humidity/temperature", "humidity", "humidity", 0}
	pressure := signal{"pressure/temperature", "pressure", "pressure", 99000}
	for _, c := range []struct {
		kind    *node.Kind
		config  map[string]any
		signals []signal
	}{
		{temperature.Kind, map[string]any{"driver": "bme280"}, []signal{celsius, humidity, pressure}},
		{temperature.Kind, map[string]any{"driver": "bmp280", "bus": 0}, []signal{celsius, pressure}},
		{temperature.Kind, map[string]any{"driver": "sht3x", "address": "0x45"}, []signal{celsius, humidity}},
		{ads1115.Kind, map[string]any{"channel": 3}, []signal{{"volts/ads1115", "volts", "volts", -1.25}}},
		{iio.Kind, map[string]any{"device": "any", "channels": []string{"temp", "accel_x"}},
			[]signal{{"iio/iio.temp", "temp", "temp", 21}, {"iio/iio.accel_x", "accel_x", "accel_x", -9.8}}},
	} {
		t.Run(fmt.Sprint(c.kind.Name(), c.config), func(t *testing.T) {
			n := nodetest.Start(t, c.kind, nodetest.Setup{Config: c.config})
			write := func(file string, value any) {
				if err := os.WriteFile(filepath.Join(n.SimDir, file), fmt.Append(nil, value), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if got, err := nodetest.Call[map[string]float64](n, "read", nil); err != nil || len(got) != len(c.signals) {
				t.Errorf("with no files: %v, %v", got, err)
			}
			write(c.signals[len(c.signals)-1].file, "unplugged")
			if _, err := nodetest.Call[map[string]float64](n, "read", nil); node.ClassOf(err) != node.Transient {
				t.Errorf("a failed sensor: %v", err)
			}
			want := map[string]float64{}
			for _, s := range c.signals {
				write(s.file, s.value)
				want[s.field] = s.value
			}
			if got, err := nodetest.Call[map[string]float64](n, "read", nil); err != nil || !maps.Equal(got, want) {
				t.Errorf("read %v, %v; want %v", got, err, want)
			}
			n.Send("tick", nil)
			for _, s := range c.signals {
				if got := nodetest.Next[float64](n, s.output); got != s.value {
					t.Errorf("%s sent %v; want %v", s.output, got, s.value)
				}
			}
		})
	}
}

func TestMistakesInSensorConfigs(t *testing.T) {
	for _, c := range []struct {
		kind         *node.Kind
		config, want string
	}{
		{temperature.Kind, `{"driver":"bme280","address":76}`, "0x4c (76 in decimal): write 0x76 or 0x77"},
		{temperature.Kind, `{"driver":"sht3x","device":"x"}`, "chosen by bus and address"},
		{temperature.Kind, `{"bus":0}`, "take bus and address"},
		{ads1115.Kind, `{"address":"0x90"}`, "write 0x48"},
		{ads1115.Kind, `{"channel":"1-2"}`, "unknown value"},
		{ads1115.Kind, `{"channel":4}`, "unknown value"},
		{ads1115.Kind, `{"range":3.3}`, "unknown value"},
		{iio.Kind, `{"device":"x","channels":["in_temp_input"]}`, "write temp"},
		{iio.Kind, `{"device":"x","channels":["temp/../../name"]}`, "is not a channel"},
		{iio.Kind, `{"device":"x","channels":["temp","temp"]}`, "listed twice"},
		{iio.Kind, `{"device":"x","channels":[]}`, "1 to 32"},
		{i2c.Kind, `{"safe":[0]}`, "set address"},
		{i2c.Kind, `{"address":32,"safe":[]}`, "at least one byte"},
		{spi.Kind, `{"safe":"0x3000"}`, "is not a byte"},
		{spi.Kind, `{"device":"0"}`, "not an SPI device"},
	} {
		problems := c.kind.Describe(&pb.Setup{Config: c.config}).GetProblems()
		if len(problems) != 1 || !strings.Contains(problems[0].GetMessage(), c.want) {
			t.Errorf("%s with %s: %v; want %q", c.kind.Name(), c.config, problems, c.want)
		}
	}
}
