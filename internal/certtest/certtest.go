// Package certtest makes TLS certificates for tests.
package certtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certificate is a certificate and its key, in files.
type Certificate struct {
	Cert, Key string

	parsed *x509.Certificate
	key    *ecdsa.PrivateKey
}

// Issue writes NAME.crt and NAME.key in dir: a certificate for 127.0.0.1 that
// ends after life or, with no issuer, an authority.
func Issue(dir, name string, issuer *Certificate, life time.Duration) (*Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	c := &Certificate{Cert: filepath.Join(dir, name+".crt"), Key: filepath.Join(dir, name+".key"), key: key, parsed: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(life),
		IsCA: issuer == nil, BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = c
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, c.parsed, issuer.parsed, key.Public(), issuer.key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return c, errors.Join(signErr, keyErr,
		os.WriteFile(c.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600),
		os.WriteFile(c.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}
