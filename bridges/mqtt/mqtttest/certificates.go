//go:build unix

package mqtttest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Certificate is a certificate and its key, in files.
type Certificate struct {
	Cert, Key string

	parsed *x509.Certificate
	key    *ecdsa.PrivateKey
}

// Issue writes NAME.crt and NAME.key in Dir: a certificate for 127.0.0.1 that
// ends after life or, with no issuer, an authority.
func (b *Broker) Issue(name string, issuer *Certificate, life time.Duration) *Certificate {
	b.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	b.must(err)
	c := &Certificate{key: key, parsed: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(life),
		IsCA: issuer == nil, BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = c
	}
	signed, err := x509.CreateCertificate(rand.Reader, c.parsed, issuer.parsed, key.Public(), issuer.key)
	b.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	b.must(err)
	c.Cert = b.Write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	c.Key = b.Write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	return c
}

// RequireTLS returns the config that serves TLS with server, and lets in only clients that ca has issued.
func (b *Broker) RequireTLS(ca, server *Certificate) []string {
	b.t.Helper()
	other := b.Issue("other-party", ca, time.Hour)
	b.Login = append(b.Login, "--cafile", ca.Cert, "--cert", other.Cert, "--key", other.Key)
	return []string{"cafile " + ca.Cert, "certfile " + server.Cert, "keyfile " + server.Key, "require_certificate true"}
}
