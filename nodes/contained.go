package nodes

import "slices"

// Contained reports whether a kind, on the simulated board, touches nothing beyond its flow and
// its state folder unless an action is called. A replay starts no other, so a new kind is safe until
// it is listed. exec is here though its program may do anything, since programs are what replays are for.
func Contained(kind string) bool {
	return slices.Contains([]string{
		"adb", "ads1115", "button", "camera", "exec", "history", "i2c", "iio", "led", "log", "map", "media", "modbus", "mqtt", "native",
		"pid", "pwm", "relay", "rule", "screen-tree", "serial", "servo", "spi", "system", "temperature",
	}, kind)
}
