// Package home lays out AgentKit's state folder.
//
//	sim/                  the simulated board
//	journal.db            what every flow has done, with artifacts/
//	secrets               NAME=value lines
//	tokens.json           the hashes of the tokens that callers show, with tokens.lock
//	halt.json             a halt given while no flow ran
//	link/hub.json         a hub's key, and the machines that it has invited
//	link/machine.json     a daemon's key, and the hub that it has joined
//	deployed/             the binaries that a hub has sent to this daemon
//	fleet/machines.json   a hub's count of halts, and which machines may be running nodes
//	fleet/part.json       a daemon's part of the flow
//	fleet/standing.json   whether its hub has halted or stopped that flow
//	fleet/hub, daemon     held while each runs
//	files/                the working folder of a daemon's nodes
//	replay/N/             the state folder of a replay, with replay/N.lock
//	flows/NAME/lock       held while the flow runs
//	flows/NAME/named      held by the command that picked its name
//	flows/NAME/guard      held until its guardian has cleared up
//	flows/NAME/bus.json   how the owner's commands reach the running flow
//	flows/NAME/dynamic/   the launch messages of its dynamic nodes
//	flows/NAME/halt.json  its halt latch
//	flows/NAME/logs/      its nodes' logs
//	flows/NAME/nodes/     what its nodes remember
//	flows/NAME/skills/    which skills need a person, and those that could not be saved
//	flows/NAME/due.json   when its scheduled skills were last due
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"agentkit/internal/suggest"
)

// SupervisedVar is set for a node that a supervisor started, and that therefore
// need not look in the state folder.
const SupervisedVar = "AGENTKIT_SUPERVISED"

// ErrNotRunning is the cause of an error that says that no flow, or not that one, runs.
var ErrNotRunning = errors.New("start one with `agentkit run`")

// ErrSeveral is the cause of an error that says that more than one flow could be meant.
var ErrSeveral = errors.New("pick one with --flow NAME")

// Home is the absolute path of the state folder, which need not exist yet.
type Home string

// Find returns $AGENTKIT_HOME, or else the user's XDG state folder for AgentKit.
func Find() (Home, error) {
	dir := os.Getenv("AGENTKIT_HOME")
	if dir == "" {
		base := os.Getenv("XDG_STATE_HOME")
		if base == "" && runtime.GOOS == "windows" {
			base = os.Getenv("LOCALAPPDATA")
		}
		if !filepath.IsAbs(base) {
			user, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("no state folder: %w; set AGENTKIT_HOME", err)
			}
			base = filepath.Join(user, ".local", "state")
		}
		dir = filepath.Join(base, "agentkit")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Sim is the folder of the simulated board.
func (h Home) Sim() string { return filepath.Join(string(h), "sim") }

// Latch is the file of a halt that waits for the next flow to start.
func (h Home) Latch() string { return filepath.Join(string(h), "halt.json") }

// Secrets is the file that holds the secrets that are not in the environment.
func (h Home) Secrets() string { return filepath.Join(string(h), "secrets") }

// Tokens is the file of the bearer tokens.
func (h Home) Tokens() string { return filepath.Join(string(h), "tokens.json") }

// Link is the folder of the keys that a hub and its machines know each other by.
func (h Home) Link() string { return filepath.Join(string(h), "link") }

// Parcel is a file in which `agentkit deploy` hands a binary to the hub.
func (h Home) Parcel(name string) string { return filepath.Join(h.Link(), "parcel-"+escape(name)) }

// Deployed is the folder of the binaries that a hub has sent to this machine.
func (h Home) Deployed() string { return filepath.Join(string(h), "deployed") }

// Flow returns the folder of the flow with this name.
func (h Home) Flow(name string) Flow {
	return Flow{Name: name, dir: filepath.Join(string(h), "flows", escape(name))}
}

// Flows lists every flow that has run here.
func (h Home) Flows() ([]Flow, error) {
	entries, err := os.ReadDir(filepath.Join(string(h), "flows"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, h.explain(err)
	}
	var flows []Flow
	for _, entry := range entries {
		if name, err := url.PathUnescape(entry.Name()); err == nil && entry.IsDir() {
			flows = append(flows, h.Flow(name))
		}
	}
	return flows, nil
}

// Running lists the flows that run now.
func (h Home) Running() ([]Flow, error) {
	all, err := h.Flows()
	var running []Flow
	for _, flow := range all {
		if flow.Running() {
			running = append(running, flow)
		}
	}
	return running, err
}

// Pick returns the running flow with this name or, for "", the only one. Private flows count only if no other runs.
func (h Home) Pick(name string) (Flow, error) {
	running, err := h.Running()
	if err != nil {
		return Flow{}, err
	}
	if owners := slices.DeleteFunc(slices.Clone(running), Flow.Private); name == "" && len(owners) > 0 {
		running = owners
	}
	for _, flow := range running {
		if flow.Name == name || name == "" && len(running) == 1 {
			return flow, nil
		}
	}
	switch {
	case len(running) == 0:
		return Flow{}, h.notRunning()
	case name == "":
		return Flow{}, fmt.Errorf("several flows are running (%s); %w", strings.Join(Names(running), ", "), ErrSeveral)
	}
	return Flow{}, fmt.Errorf("no flow named %q is running%s; %w", name, suggest.Hint(name, Names(running)), ErrNotRunning)
}

// Names returns the names of flows.
func Names(flows []Flow) []string {
	names := make([]string, len(flows))
	for i, flow := range flows {
		names[i] = flow.Name
	}
	return names
}

// escape makes any name a single, harmless path element. It leaves what is not ASCII
// alone, since an escaped name in many scripts would be too long for a file.
func escape(name string) string {
	var escaped strings.Builder
	for _, r := range name {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", r)
		}
	}
	return escaped.String()
}
