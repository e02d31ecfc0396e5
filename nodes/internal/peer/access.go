// Package peer holds what the kinds that work with other agents share: how one is reached, and what it gives back.
package peer

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/internal/secret"
	"agentkit/nodes/internal/filled"
)

// Access is the part of a config that says how to get in at an address.
type Access struct {
	Token  string `json:"token" doc:"A bearer token, as {{secret.NAME}}"`
	CAFile string `json:"ca_file" doc:"A PEM file of the authorities to trust, in place of the system's"`
	Proxy  bool   `json:"proxy" doc:"Use the proxy named by HTTPS_PROXY or HTTP_PROXY"`
}

// Check rejects a token that no mask would know of.
func (a Access) Check(d *node.Decl) {
	if a.Token != "" && secret.Parse(a.Token) == nil {
		d.Reject("token", errors.New(`write "{{secret.NAME}}" here, and keep the token itself among the secrets`))
	}
}

// CheckURL rejects an address that is wrong, as far as can be told without its secrets.
func CheckURL(d *node.Decl, key, written string) {
	if written != "" && secret.Parse(written) == nil {
		if _, err := web.ParseURL(written); err != nil {
			d.Reject(key, err)
		}
	}
}

// Fill puts the secrets in a config's text.
func Fill(written string, secrets filled.Lookup) (string, error) {
	if text := secret.Parse(written); text != nil {
		return text.Fill(secrets)
	}
	return written, nil
}

// Peer returns the server whose origins are those of the addresses, in their order.
func (a Access) Peer(secrets filled.Lookup, addresses ...string) (p web.Peer, err error) {
	p = web.Peer{CAFile: a.CAFile, Proxy: a.Proxy}
	for _, written := range addresses {
		var origin *url.URL
		if written, err = Fill(written, secrets); err == nil {
			origin, err = web.ParseURL(written)
		}
		if err != nil {
			return p, err
		}
		p.Origins = append(p.Origins, origin)
	}
	p.Token, err = Fill(a.Token, secrets)
	return p, err
}

// NotSent classifies the failure of a request that did nothing.
func NotSent(err error) error {
	e, ok := errors.AsType[*web.Error](err)
	switch {
	case !ok:
		return node.Errorf(node.Transient, "%s", Quote(err.Error()))
	case e.Cause == web.Network, e.Status == http.StatusRequestTimeout, e.Status == http.StatusTooManyRequests, e.Status >= http.StatusInternalServerError:
		return node.Errorf(node.Transient, "%w", err)
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return node.Errorf(node.Denied, "%w; check the node's token", err)
	case e.Cause == web.Forbidden:
		return node.Errorf(node.Denied, "%w", err)
	case e.Cause == web.Untrusted:
		err = fmt.Errorf("%w; ca_file names an authority to trust", err)
	}
	return node.Errorf(node.Fatal, "%w", err)
}
