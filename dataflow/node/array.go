package node

import "agentkit/internal/value"

// Number is a type that the items of an [Array] can have: int8 to int64, uint8 to uint64, float32 or float64.
type Number = value.Number

// Array is a []E that travels as an Arrow array without nulls, and needs no Arrow module.
// It suits frames and blocks of samples, and [Out.Borrow] sends one without a copy.
//
// An input reads it in place. So what a handler gets is valid only until the handler returns, and
// is read-only: writing to one in shared memory fails the node. To keep or change it, use [slices.Clone].
type Array[E Number] = value.Array[E]
