// Package desktop sees and works a Linux desktop. Its tree joins what programs tell over
// AT-SPI with the windows that X11 knows, and its coordinates are a screenshot's pixels.
// With no X11, as on Wayland, it does what AT-SPI allows.
//
// A method that fails with a [uitree.Refusal] has done nothing. Look, Watch and
// Screenshot may be called beside any other method, and the rest are called one at a time.
package desktop
