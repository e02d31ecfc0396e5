// Package gpio drives and reads general-purpose lines through the Linux GPIO
// character device (kernel 5.10 or later).
//
// A line is named in any form that [Canonical] accepts, such as:
//
//	GPIO17, gpio17, 17   the line of that name, or else line 17 of a Raspberry Pi's header chip
//	pin 11               that pin of the board's 40-pin header
//	PA.00                any other name that the kernel gives a line
//	gpiochip0:1          a chip, by device name or by label, and an offset on it
//
// Outputs are push-pull: there are no open-drain lines. An [Input] gives the
// kernel's edges, and a [Button] makes presses and a count of them. On other
// systems the package builds, and opening a line says that it needs Linux.
package gpio
