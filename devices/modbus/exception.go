package modbus

import (
	"errors"
	"fmt"
)

// Exception is a reply that reports a failure.
type Exception byte

const (
	illegalFunction Exception = 1
	acknowledge     Exception = 5
	targetSilent    Exception = 11
)

// Refused reports whether err is a device's or gateway's refusal. Two exceptions leave
// the outcome open: that of a device still at work, and that of a gateway which got no reply.
func Refused(err error) bool {
	e, ok := errors.AsType[Exception](err)
	return ok && e != acknowledge && e != targetSilent
}

func (e Exception) Error() string {
	return fmt.Sprintf("the reply is exception %d (%s)", byte(e), e.meaning())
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
	case acknowledge:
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
