package link

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"time"
)

// key is the seed of an Ed25519 key.
type key []byte

func newKey() key { return random(ed25519.SeedSize) }

func random(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // never fails
	return b
}

func (k key) valid() bool { return len(k) == ed25519.SeedSize }

// pin returns what others know this key by.
func (k key) pin() digest {
	return digestOf(ed25519.NewKeyFromSeed(k).Public().(ed25519.PublicKey))
}

// tlsConfig serves both ends. The certificate is only the key's envelope: neither its dates
// nor its names are read, and the caller must compare [peerPin] with the pin that it expects.
func (k key) tlsConfig() (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(k)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		NotBefore:    time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true,
		SessionTicketsDisabled: true,
	}, nil
}

// peerPin returns the pin of the key that the other end holds, or nil.
func peerPin(state tls.ConnectionState) digest {
	if len(state.PeerCertificates) > 0 {
		if public, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); ok {
			return digestOf(public)
		}
	}
	return nil
}

// digest is the SHA-256 of a public key or of a token's secret.
type digest []byte

func digestOf(b []byte) digest {
	sum := sha256.Sum256(b)
	return sum[:]
}

func (d digest) valid() bool { return len(d) == sha256.Size }

// is never holds for a digest that is missing.
func (d digest) is(other digest) bool { return d.valid() && bytes.Equal(d, other) }
