package serve

import (
	"time"

	"golang.org/x/time/rate"
)

// limits are what docs/serving.md states. Tests make them smaller.
type limits struct {
	header      int
	body        int64
	connections int

	// Each token has these: open requests, the bytes of their bodies, and a rate.
	open      int
	openBytes int64
	rate      rate.Limit
	burst     int
	// paceWait is how long a request over the rate is held back before it would be refused,
	// so that callers who wait for each answer are only ever slowed.
	paceWait time.Duration
	// spare is how many requests over those limits are read at once, if their bodies are small, in case one is a halt.
	spare     int
	smallBody int64

	// Each address has a rate of failed logins, and so many addresses are told apart.
	failRate  rate.Limit
	failBurst int
	addresses int

	// writeWait is for each piece of an answer, which as a whole may take any time.
	headerWait, requestWait, writeWait, idleWait time.Duration
}

func standardLimits() limits {
	return limits{
		header: 16 << 10, body: 2 << 20, connections: 1024,
		open: 256, openBytes: 64 << 20, rate: 2000, burst: 4000, paceWait: 100 * time.Millisecond,
		spare: 32, smallBody: 4 << 10,
		failRate: 1, failBurst: 60, addresses: 1024,
		headerWait: 10 * time.Second, requestWait: 30 * time.Second, writeWait: 30 * time.Second, idleWait: 2 * time.Minute,
	}
}
