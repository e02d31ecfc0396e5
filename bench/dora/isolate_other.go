//go:build !linux

package main

import (
	"context"
	"errors"
	"os"
)

func (*lab) isolate(context.Context) error   { return errors.ErrUnsupported }
func furnish() error                         { return errors.ErrUnsupported }
func socketPair() (a, b *os.File, err error) { return nil, nil, errors.ErrUnsupported }
func ownCPU() float64                        { panic("bench: only Linux is measured") }
