// Package serial opens serial ports: UARTs, USB adapters and ptys.
package serial
