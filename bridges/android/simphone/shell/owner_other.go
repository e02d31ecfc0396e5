//go:build !unix

package shell

func (e entry) Sys() any { return nil }
