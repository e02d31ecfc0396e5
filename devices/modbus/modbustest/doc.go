// Package modbustest runs pymodbus for a test, behind a relay that can delay and
// garble its replies. server.py lists what its units hold. It needs Linux.
package modbustest
