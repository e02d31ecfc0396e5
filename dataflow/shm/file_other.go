//go:build !linux

package shm

import pb "agentkit/proto/agentkit/v1"

func create(int) (*file, error)            { return nil, ErrUnable }
func open(*pb.SharedBuffer) (*file, error) { return nil, ErrUnable }

func (f *file) lockToRead() bool  { return false }
func (f *file) lockToWrite() bool { return false }
func (f *file) unlock()           {}
func (f *file) close()            {}
