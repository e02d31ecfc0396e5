package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"agentkit/core/serve"
	"agentkit/core/token"
	"agentkit/internal/home"
)

const serveName = "serve"

// serveFlags are --serve and those that go with it.
type serveFlags struct {
	at     addressFlag
	config serve.Config
}

func (s *serveFlags) addTo(verb *cobra.Command) {
	s.at.addTo(verb, serveName, serve.DefaultAddress, "serve MCP, A2A and api skills to holders of a token,")
	flags := verb.Flags()
	flags.StringVar(&s.config.Cert, "serve-cert", "", "serve with TLS, and the certificate in this PEM `FILE`")
	flags.StringVar(&s.config.Key, "serve-key", "", "the PEM `FILE` with the key of --serve-cert")
	flags.StringArrayVar(&s.config.Hosts, "serve-host", nil, "also answer to this host `NAME`, as behind a proxy; may be repeated")
	flags.StringArrayVar(&s.config.Origins, "serve-origin", nil, "let web pages from this `ORIGIN` call; may be repeated")
}

// check reads no file.
func (s *serveFlags) check(verb *cobra.Command) (err error) {
	given := verb.Flags().Changed
	for _, name := range []string{"serve-cert", "serve-key", "serve-host", "serve-origin"} {
		if given(name) && !given(serveName) {
			return fmt.Errorf("--%s needs --serve", name)
		}
	}
	// An empty variable must not turn TLS off.
	if (given("serve-cert") || given("serve-key")) && (s.config.Cert == "" || s.config.Key == "") {
		return errors.New("TLS needs both --serve-cert FILE and --serve-key FILE, which may be the same file")
	}
	for i, text := range s.config.Hosts {
		if s.config.Hosts[i], err = serve.HostName(text); err != nil {
			return fmt.Errorf("--serve-host %q: %w", text, err)
		}
	}
	for i, text := range s.config.Origins {
		if s.config.Origins[i], err = serve.Origin(text); err != nil {
			return fmt.Errorf("--serve-origin %q: %w", text, err)
		}
	}
	return nil
}

// listen comes before the flow starts, so that a bad address or certificate stops it
// before anything is driven. It returns nil without --serve.
func (s *serveFlags) listen(state home.Home) (*serve.Server, error) {
	if s.at.address == "" {
		return nil, nil
	}
	s.config.Address, s.config.Tokens = s.at.address, token.Open(state)
	return serve.Listen(s.config)
}
