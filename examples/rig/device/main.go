// Command device simulates the example's device under test, through the files of the
// simulated board. It takes its power from the relay, logs to the serial port, and is
// what the app on the simulated phone connects to.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"agentkit/internal/home"
)

// The board's files, which are named after the line and the nodes of dataflow.yml.
const (
	powerFile   = "gpio/GPIO22"
	consoleFile = "serial/console.in"
	linkFile    = "phone/phone.connected"
)

const (
	poll = 10 * time.Millisecond

	starting = "Bootloader 1.4\nStarting firmware\n"
	complete = "Boot complete\n"
	crash    = "Kernel panic - not syncing: Fatal exception\n"
)

// conduct is what the device logs at power-on, and whether the app shows a connection with the power on and off.
type conduct struct {
	log           string
	linkedWhenOn  bool
	linkedWhenOff bool
}

var faults = map[string]conduct{
	"":           {log: starting + complete, linkedWhenOn: true},
	"panic":      {log: starting + crash},
	"late-panic": {log: starting + complete + crash, linkedWhenOn: true},
	"silent":     {linkedWhenOn: true},
	"offline":    {log: starting + complete},
	"stale":      {log: starting + complete, linkedWhenOn: true, linkedWhenOff: true},
}

func main() {
	fault := flag.String("fault", "", "panic, late-panic (after the boot line), silent (no log), offline (never connects), or stale (the app always shows Connected)")
	flag.Parse()
	c, known := faults[*fault]
	if !known {
		log.Fatalf("there is no fault %q; -help lists them", *fault)
	}
	state, err := home.Find()
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(c.play(state.Sim()))
}

// play follows the relay until a file cannot be written.
func (c conduct) play(board string) error {
	for first, was := true, false; ; first = false {
		level, _ := os.ReadFile(filepath.Join(board, powerFile)) // with no file, there is no power
		if on := bytes.HasPrefix(level, []byte("1")); first || on != was {
			if err := c.power(board, on); err != nil {
				return err
			}
			was = on
		}
		time.Sleep(poll)
	}
}

func (c conduct) power(board string, on bool) error {
	linked, state := c.linkedWhenOff, "off"
	if on {
		linked, state = c.linkedWhenOn, "on"
		if err := write(filepath.Join(board, consoleFile), c.log); err != nil {
			return err
		}
	}
	level := "0\n"
	if linked {
		level = "1\n"
	}
	if err := write(filepath.Join(board, linkFile), level); err != nil {
		return err
	}
	_, err := fmt.Println("device: power", state)
	return err
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return home.WriteFile(path, []byte(text))
}
