package modbus

import "fmt"

// Exception is a device's refusal of a request.
type Exception byte

const (
	illegalFunction Exception = 1
	targetSilent    Exception = 11
)

func (e Exception) Error() string {
	return fmt.Sprintf("the device refused with exception %d (%s)", byte(e), e.meaning())
}

func (e Exception) meaning() string {
	switch e {
	case illegalFunction:
		return "illegal function: it has no such table, or does not allow this now"
	case 2:
		return "illegal data address: it has nothing there; addresses count from 0, so a manual's 40001 is holding 0"
	case 3:
		return "illegal data value: it does not accept this value or this many registers"
	case 4:
		return "device failure: it could not carry the request out"
	case 5:
		return "acknowledge: it has begun, and needs more time"
	case 6:
		return "device busy: try again later"
	case 8:
		return "memory parity error: its memory is damaged"
	case 10:
		return "gateway path unavailable: the gateway has no route to this unit"
	case targetSilent:
		return "gateway target failed to respond: the unit behind the gateway is silent; check unit"
	}
	return "not a standard code: see its manual"
}
