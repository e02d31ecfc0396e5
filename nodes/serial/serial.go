// Package serial is the node kind that talks to a device on a serial port.
package serial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/serial"
	"agentkit/devices/sim"
)

// maxBootTime leaves room in the 10 s that the supervisor gives a start that only makes safe.
const maxBootTime = 5 * time.Second

type config struct {
	Port string `json:"port" required:"true" doc:"The port, best by its name under /dev/serial/by-id, which outlasts replugging"`
	serial.Settings
	Mode       string        `json:"mode" enum:"lines,bytes" default:"lines" doc:"Lines of text, or bytes with the output bytes in place of line"`
	LineEnding string        `json:"line_ending" enum:"lf,crlf,cr" default:"lf" doc:"What ends each line that is written. Any of them ends a line that is read"`
	BootTime   time.Duration `json:"boot_time" doc:"How long to write nothing after opening the port, which resets an Arduino (at most 5s)"`
	Safe       string        `json:"safe" doc:"Lines, or bytes such as 0xa0,0x00, that make the device safe: sent at start, at stop, on halt and after a crash"`
}

// Kind declares the node.
var Kind = node.Define("serial", "Talks to a device on a serial port.", func(d *node.Decl, c config) node.Opener {
	d.Claim(serial.Claim(c.Port))
	if c.Port == "" {
		d.Reject("port", errors.New("name a port, such as /dev/ttyUSB0; `agentkit doctor` lists them"))
	}
	if c.BootTime > maxBootTime {
		d.Reject("boot_time", fmt.Errorf("it is at most %s; have a skill wait for the boot message of a slower device", maxBootTime))
	}
	declare := declareLines
	if c.Mode == "bytes" {
		declare = declareBytes
	}
	m := declare(d, c)
	safe, failsafe := declareSafe(d, c, m)

	return func(ctx context.Context) (io.Closer, error) {
		options := serial.Options{Name: c.Port, Settings: c.Settings, Ending: m.ending, BootTime: c.BootTime}
		options.Open = func() (serial.Port, error) { return serial.Open(c.Port, c.Settings) }
		if dir := node.SimDir(ctx); dir != "" {
			options.BootTime = 0
			options.Open = func() (serial.Port, error) { return sim.Board(dir).Serial(node.ID(ctx)) }
		}
		options.Changed = func(down error) {
			if down == nil {
				node.Log(ctx).Info("serial port " + c.Port + " is open")
				return
			}
			node.Log(ctx).Error(down.Error())
			if failsafe != nil {
				failsafe.Lost(down)
			}
		}
		link := serial.Connect(ctx, options)
		if failsafe != nil {
			failsafe.Do(func() error { return makeSafe(link, safe) })
		}
		m.serve(link)
		node.Go(ctx, func(ctx context.Context) error { return forward(ctx, link, m.send) })
		return link, nil
	}
})

// forward sends on what the device says, until the node ends.
func forward(ctx context.Context, link *serial.Link, send func(context.Context, serial.Message) error) error {
	for {
		messages, dropped, err := link.Receive(ctx)
		if err != nil {
			return err
		}
		if dropped > 0 {
			node.Log(ctx).Warn("the device sends faster than the flow takes it, so some is lost", "dropped", dropped)
		}
		for _, message := range messages {
			if err := send(ctx, message); err != nil {
				return err
			}
		}
	}
}
