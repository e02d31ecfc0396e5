package service

import "os"

// ExitStopped is the exit code of a failure after which systemd must not start the service again.
const ExitStopped = 4

// Managed reports whether systemd started this process, and listens to it.
func Managed() bool { return os.Getenv("NOTIFY_SOCKET") != "" }
