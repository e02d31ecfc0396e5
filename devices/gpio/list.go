package gpio

// Chip is a GPIO controller, as [Chips] lists it.
type Chip struct {
	// Device is its name in /dev, such as gpiochip0.
	Device, Label string
	Lines         int
}
