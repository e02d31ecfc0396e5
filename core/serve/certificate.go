package serve

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/core/catalog"
	"agentkit/dataflow/logs"
)

// renewalPoll is the least time between two looks at the certificate's files.
const renewalPoll = time.Second

// certificate is the owner's certificate, as its files last held it whole.
type certificate struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]

	mu     sync.Mutex
	looked time.Time
	// problem is the last that was logged.
	problem string
}

// CheckCertificate returns the error that [Listen] would for these files.
func CheckCertificate(certFile, keyFile string) error {
	_, err := readPair(certFile, keyFile)
	return err
}

func loadCertificate(certFile, keyFile string) (*certificate, error) {
	pair, err := readPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	c := &certificate{certFile: certFile, keyFile: keyFile, looked: time.Now()}
	c.current.Store(pair)
	return c, nil
}

func readPair(certFile, keyFile string) (*tls.Certificate, error) {
	cert, err := os.ReadFile(certFile)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "--serve-cert: %v", err)
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "--serve-key: %v", err)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "--serve-cert %s and --serve-key %s: %v; give a certificate and its key, as PEM with no passphrase", certFile, keyFile, err)
	}
	return &pair, nil
}

// renewed returns the certificate for a new connection. Files that are half replaced leave the old one in use.
func (c *certificate) renewed(note func(level, message string)) *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.looked) < renewalPoll {
		return c.current.Load()
	}
	c.looked = time.Now()
	pair, err := readPair(c.certFile, c.keyFile)
	if err != nil {
		if err.Error() != c.problem {
			c.problem = err.Error()
			note(logs.Warn, "the certificate in use is kept: "+c.problem)
		}
		return c.current.Load()
	}
	if c.problem = ""; !bytes.Equal(c.current.Swap(pair).Leaf.Raw, pair.Leaf.Raw) {
		note(logs.Info, "serving with the new certificate in "+c.certFile)
	}
	return pair
}

func (c *certificate) covers(host string) bool {
	return c.current.Load().Leaf.VerifyHostname(host) == nil
}

// outOfDate is only a warning, since a board's clock may be wrong at boot.
func (c *certificate) outOfDate() string {
	leaf := c.current.Load().Leaf
	if now := time.Now(); now.After(leaf.NotBefore) && now.Before(leaf.NotAfter) {
		return ""
	}
	return fmt.Sprintf("clients will refuse the certificate in %s, which is valid only from %s to %s",
		c.certFile, leaf.NotBefore.Format(time.DateTime), leaf.NotAfter.Format(time.DateTime))
}
