//go:build !linux

package system

import "errors"

func diskSpace(string) (space, error) { return space{}, errors.ErrUnsupported }
