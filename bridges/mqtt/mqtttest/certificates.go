//go:build unix

package mqtttest

import (
	"time"

	"agentkit/internal/certtest"
)

// Certificate is a certificate and its key, in files.
type Certificate = certtest.Certificate

// Issue writes NAME.crt and NAME.key in Dir: a certificate for 127.0.0.1 that
// ends after life or, with no issuer, an authority.
func (b *Broker) Issue(name string, issuer *Certificate, life time.Duration) *Certificate {
	b.t.Helper()
	c, err := certtest.Issue(b.Dir, name, issuer, life)
	b.must(err)
	return c
}

// RequireTLS returns the config that serves TLS with server, and lets in only clients that ca has issued.
func (b *Broker) RequireTLS(ca, server *Certificate) []string {
	b.t.Helper()
	other := b.Issue("other-party", ca, time.Hour)
	b.Login = append(b.Login, "--cafile", ca.Cert, "--cert", other.Cert, "--key", other.Key)
	return []string{"cafile " + ca.Cert, "certfile " + server.Cert, "keyfile " + server.Key, "require_certificate true"}
}
