package sim

import (
	"context"
	"fmt"
)

// Voltmeter returns a converter that reads volts/NODE_ID, and fails beyond its full scale.
// While the file is absent, the value drifts between a quarter and a half of that.
func (b Board) Voltmeter(nodeID string, fullScale float64) (func(context.Context) (float64, error), error) {
	g, err := b.gauge("volts", nodeID, quantity{
		name: fmt.Sprintf("a voltage within the range of %g V", fullScale), unit: "volts there, such as 0.25",
		lowest: -fullScale, highest: fullScale, middle: fullScale * 3 / 8, swing: fullScale / 8, steps: 1000,
	})
	return g.read, err
}
