// Package wire is what agentkit and agentkit-native say to each other: JSON lines, on
// two pipes. The first request is an [Open], each later one a [Call], and each gets a [Reply].
package wire

// Version changes with any change to these messages.
const Version = 1

// The file descriptors of the pipes in agentkit-native. Its standard ones are the library's to use.
const (
	RequestFD = 3
	ReplyFD   = 4
)

// MaxData is the size of the largest buffer or string.
const MaxData = 1 << 20

// Open loads a library, and looks its symbols up.
type Open struct {
	Version int      `json:"version"`
	Arch    string   `json:"arch"`
	Library string   `json:"library"`
	Symbols []string `json:"symbols"`
}

// Class says how the C calling convention treats a value.
type Class string

// The classes. An integer's Bits are in two's complement, and a float's are those of a float64.
const (
	Void   Class = ""
	Int32  Class = "int32"
	Uint32 Class = "uint32"
	Int64  Class = "int64"
	Word   Class = "word"
	Float  Class = "float"
	Double Class = "double"
	// Memory is a pointer to Data or, as a result, to a string.
	Memory Class = "memory"
)

// Value is an argument or a result.
type Value struct {
	Class Class  `json:"class"`
	Bits  uint64 `json:"bits,omitempty"`
	Data  []byte `json:"data,omitempty"`
	// Out asks for Data back, as the function left it.
	Out bool `json:"out,omitempty"`
}

// Call calls a function.
type Call struct {
	Symbol  string  `json:"symbol"`
	Args    []Value `json:"args"`
	Returns Class   `json:"returns"`
	// Keep lets the library hold on to the pointers that it is given.
	Keep bool `json:"keep,omitempty"`
}

// Reply answers a request. After one with an Error, the asker must end agentkit-native.
type Reply struct {
	Error  string `json:"error,omitempty"`
	Result Value  `json:"result"`
	// Out has an entry for each argument, which is empty unless it was asked for.
	Out [][]byte `json:"out,omitempty"`
}
