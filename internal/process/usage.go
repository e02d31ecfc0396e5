package process

import "time"

// Usage is what a process and its descendants have used.
type Usage struct {
	// CPU includes that of the descendants that have ended.
	CPU time.Duration `json:"cpu_ns"`
	// Memory is in bytes. It leaves out mapped files, such as the program, which processes share.
	Memory uint64 `json:"memory_bytes"`
}
