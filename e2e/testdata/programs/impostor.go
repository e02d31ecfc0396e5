package main

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// poseAsAgentkit is a deployed binary that never comes up. It crashes, or hangs if a file named hang exists.
func poseAsAgentkit(verb string) {
	if verb == "--version" {
		fmt.Println("agentkit version 9.9.9")
		os.Exit(0)
	}
	if _, err := os.Stat("hang"); err != nil {
		panic("this build is broken")
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	if err := os.WriteFile("hanging", []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		panic(err)
	}
	time.Sleep(time.Hour)
}
