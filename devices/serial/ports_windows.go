package serial

import "go.bug.st/serial"

// Ports lists this machine's serial ports, without opening any.
func Ports() ([]string, error) { return serial.GetPortsList() }
