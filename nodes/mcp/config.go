package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/mcp"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/filled"
	"agentkit/nodes/internal/peer"
)

type config struct {
	Command []string          `json:"command" format:"program" doc:"The server's program and its arguments; no shell is involved"`
	Env     map[string]string `json:"env" format:"environment" doc:"Variables for that program, which may hold {{secret.NAME}}"`
	URL     string            `json:"url" doc:"The address of a Streamable HTTP server, in place of command"`
	peer.Access
	Only         []string            `json:"only" doc:"Globs over the server's names of the tools to offer (default: all)"`
	Risk         string              `json:"risk" default:"act" enum:"read,act,critical" doc:"What its tools can do to the world"`
	Timeout      time.Duration       `json:"timeout" default:"30s" doc:"The longest time for a tool's result"`
	StartTimeout time.Duration       `json:"start_timeout" default:"30s" doc:"The longest time for the server to start, and to list its tools"`
	Tools        map[string]settings `json:"tools" doc:"What differs for single tools, by the server's names of them"`
	Accepted     []byte              `json:"accepted" format:"locked" doc:"Not written here: it is read from the lock file"`
}

type settings struct {
	As         string        `json:"as" doc:"The name of its action"`
	Risk       string        `json:"risk" enum:"read,act,critical" doc:"What it can do to the world"`
	Repeatable bool          `json:"repeatable" doc:"Calling it twice does no more than calling it once"`
	Timeout    time.Duration `json:"timeout" doc:"The longest time for its result"`
}

// Accepted is a node's entry in the lock file.
type Accepted struct {
	Tools []mcp.Tool `json:"tools"`
}

func (c config) check(d *node.Decl) {
	switch hasCommand := len(c.Command) > 0; {
	case hasCommand == (c.URL != ""):
		d.Reject("", errors.New("give either command: [PROGRAM, ARGUMENT, ...] or url"))
	case hasCommand && c.Command[0] == "":
		d.Reject("command", errors.New("the program's name is empty"))
	case hasCommand && c.Access != peer.Access{}:
		d.Reject("command", errors.New("token, ca_file and proxy go with url; give a program its token in env"))
	case !hasCommand && len(c.Env) > 0:
		d.Reject("env", errors.New("it goes with command; give a server at a url its token in token"))
	}
	peer.CheckURL(d, "url", c.URL)
	c.Check(d)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			d.Reject("env", fmt.Errorf("%.80q is not a variable's name", name))
		}
	}
	if c.Only != nil && len(c.Only) == 0 {
		d.Reject("only", errors.New("it names no tool; leave it out to offer all"))
	}
	for _, glob := range c.Only {
		if _, err := path.Match(glob, ""); err != nil {
			d.Reject("only", fmt.Errorf("%.80q is not a glob, such as read_*", glob))
		}
	}
	if c.Timeout <= 0 {
		d.Reject("timeout", errors.New("it must be above zero"))
	}
	if c.StartTimeout <= 0 {
		d.Reject("start_timeout", errors.New("it must be above zero"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		if as := c.Tools[name].As; as != "" && as != actionName(as) {
			d.Reject("tools", fmt.Errorf("%.80s: as: a name has at most %d letters, digits, _ and -, such as %q", name, maxName, actionName(as)))
		}
	}
}

// wants reports whether the owner lets the node offer a tool.
func (c config) wants(t mcp.Tool) bool {
	return c.Only == nil || slices.ContainsFunc(c.Only, func(glob string) bool { return matches(glob, t.Name) })
}

// matches lets * stand for a slash too, which some tools' names have.
func matches(glob, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}

// offers returns the actions for the accepted tools, or none while the owner has yet to accept.
func (c config) offers() ([]Offer, error) {
	if len(c.Accepted) == 0 {
		return nil, nil
	}
	var accepted Accepted
	if json.Unmarshal(c.Accepted, &accepted) != nil {
		return nil, errors.New("its entry in the lock file is damaged; run `agentkit tools accept` again")
	}
	offers, err := c.plan(accepted.Tools)
	if err != nil {
		err = fmt.Errorf("%w; if the server's tools have changed, run `agentkit tools accept`", err)
	}
	return offers, err
}

// options returns how to reach the server, with the secrets in place.
func (c config) options(secrets filled.Lookup, log *slog.Logger) (o mcp.Options, err error) {
	o = mcp.Options{Patience: c.StartTimeout, Log: log}
	if c.URL != "" {
		if o.Peer, err = c.Peer(secrets, c.URL); err == nil {
			o.URL = o.Peer.Origins[0].String()
		}
		return o, err
	}
	fill := func(written string) string {
		text, missing := peer.Fill(written, secrets)
		err = errors.Join(err, missing)
		return text
	}
	o.Program.Args = []string{c.Command[0]}
	for _, arg := range c.Command[1:] {
		o.Program.Args = append(o.Program.Args, fill(arg))
	}
	for name, value := range c.Env {
		o.Program.Env = append(o.Program.Env, name+"="+fill(value))
	}
	return o, err
}
