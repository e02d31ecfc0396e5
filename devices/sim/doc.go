// Package sim is a simulated board made of plain files, so that a shell can
// play the world. It works on every operating system. Each method of [Board]
// describes its own files, such as:
//
//	gpio/GPIO17           the line's electrical level, 0 or 1
//	temperature/NODE_ID   degrees Celsius; while it is absent, the value drifts
//	system/NODE_ID/FIELD  a JSON value for that field of the machine's reading
//	owners/               the locks that give each line one owner
//
// Like a Raspberry Pi, a line keeps its level when its owner dies. The board has
// a Pi's header, so pin 11 is GPIO17, but no chips: gpiochip0:17 is another line.
package sim
