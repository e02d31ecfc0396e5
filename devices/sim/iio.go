package sim

import (
	"context"
	"math"

	"agentkit/devices/iio"
)

// IIO returns a sensor that reads each channel from iio/NODE_ID.CHANNEL, in the unit
// that it is sent in. While a file is absent, its value drifts.
func (b Board) IIO(nodeID string, channels []iio.Channel) (iio.Sensor, error) {
	gauges := make([]*gauge, len(channels))
	for i, channel := range channels {
		var err error
		if gauges[i], err = b.gauge("iio", nodeID+"."+string(channel), quantityOf(channel)); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (_ map[iio.Channel]float64, err error) {
		values := map[iio.Channel]float64{}
		for i, channel := range channels {
			if values[channel], err = gauges[i].read(ctx); err != nil {
				return nil, err
			}
		}
		return values, nil
	}, nil
}

func quantityOf(channel iio.Channel) quantity {
	switch channel.Unit() {
	case "°C":
		return temperature
	case "%":
		return humidity
	case "Pa":
		return pressure
	}
	return quantity{name: "a reading", unit: "one number there", lowest: -math.MaxFloat64, highest: math.MaxFloat64, middle: 2, swing: 1, steps: 100}
}
