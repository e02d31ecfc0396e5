package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"agentkit/bridges/mcp"
	"agentkit/internal/value"
	"agentkit/nodes/internal/filled"
)

// Review asks a node's server for its tools, from outside a flow.
type Review struct {
	// Config and Dir are the node's.
	Config, Dir string
	// Remote says that the node is on another machine, where its command and its loopback are too.
	Remote bool
	// Command or URL, if set, is another way to the same server.
	Command []string
	URL     string
	Secrets filled.Lookup
	Log     *slog.Logger
}

// ErrElsewhere means that a [Review] needs another way to the server.
var ErrElsewhere = errors.New("its server can be reached only from its own machine")

// Offers returns what the node would offer, if the owner accepted all that the server says now.
func (r Review) Offers(ctx context.Context) ([]Offer, error) {
	c, err := value.NewCodec[config]().Decode(value.FromJSON([]byte(r.Config)))
	if err != nil {
		return nil, err
	}
	options, err := r.options(c)
	if err != nil {
		return nil, err
	}
	server, err := mcp.New(options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = server.Close() }() // it has no errors
	tools, err := server.Tools(ctx)
	if err != nil {
		return nil, err
	}
	for _, glob := range c.Only {
		if !slices.ContainsFunc(tools, func(t mcp.Tool) bool { return matches(glob, t.Name) }) {
			return nil, fmt.Errorf("only has %.80q, which matches none of the server's %d tools", glob, len(tools))
		}
	}
	slices.SortStableFunc(tools, func(a, b mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	return c.plan(tools)
}

func (r Review) options(c config) (mcp.Options, error) {
	ownWay := r.Command == nil && r.URL == ""
	if !ownWay {
		c.Command, c.URL = r.Command, r.URL
	}
	if c.CAFile != "" && !filepath.IsAbs(c.CAFile) {
		c.CAFile = filepath.Join(r.Dir, c.CAFile)
	}
	o, err := c.options(r.Secrets, r.Log)
	if r.Remote && ownWay && (c.URL == "" || err == nil && isLoopback(o.Peer.Origins[0].Hostname())) {
		return o, ErrElsewhere
	}
	if ownWay {
		o.Program.Dir = r.Dir
	}
	return o, err
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && (address.IsLoopback() || address.IsUnspecified()) || strings.EqualFold(host, "localhost")
}
