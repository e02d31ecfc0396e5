//go:build !linux

package main

import "errors"

func adoptOrphans() error { return errors.ErrUnsupported }

func endOrphans() error { return errors.ErrUnsupported }
