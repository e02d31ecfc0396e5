package main

import "agentkit/internal/service"

// stoppedBadly is the failure of a service that its owner has stopped.
type stoppedBadly struct{ error }

func (s stoppedBadly) Unwrap() error { return s.error }

// stayStopped keeps systemd from undoing `agentkit stop`. That can end with an error, as when
// a node had failed or a board is out of reach, and a restart would then drive the actuators again.
func stayStopped(err error, dismissed bool) error {
	if err != nil && dismissed && service.Managed() {
		return stoppedBadly{err}
	}
	return err
}
