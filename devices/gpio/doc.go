// Package gpio drives general-purpose output lines through the Linux GPIO
// character device (kernel 5.10 or later).
//
// A line is named in one of three ways:
//
//	GPIO17, gpio17, 17   the line of that name, or else line 17 of a Raspberry Pi's header chip
//	PA.00                any other name that the kernel gives a line
//	gpiochip0:1          a chip, by device name or by label, and an offset on it
//
// Only push-pull outputs are supported: there are no inputs, bias or open-drain
// lines. On other systems the package builds, [Canonical] works and
// [OpenOutput] says that it needs Linux.
package gpio
