//go:build !windows

package terminal

func enableSequences() (undo func()) { return func() {} }
