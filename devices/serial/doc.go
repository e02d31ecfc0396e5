// Package serial talks to devices on serial ports: UARTs, USB adapters and ptys.
//
// [Open] gives a bare port. A [Link] keeps one open through unplugging, splits
// what comes in into lines, and pairs requests with replies. There is no flow
// control, and DTR and RTS stay as the system sets them.
package serial
