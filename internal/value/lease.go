package value

import "bytes"

// Lease counts the references to a buffer of shared memory, which its sender may
// use again once there are none. It is safe for concurrent use.
type Lease interface {
	Retain()
	Release()
}

// Own returns a value whose data can be kept and changed: a copy, if v's is leased.
func (v Value) Own() Value {
	if v.Lease != nil {
		v.Data, v.Lease = bytes.Clone(v.Data), nil
	}
	return v
}
