package serve

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"agentkit/core/catalog"
	"agentkit/internal/certtest"
)

func TestABusyPortMovesAndSaysSo(t *testing.T) {
	first := newRig(t, nil)
	second := newRig(t, func(c *Config, _ *limits) { c.Address = first.Serving().Address })
	moved := fmt.Sprintf("port %d is busy, so the flow is served on port %d", first.bound().Port, second.bound().Port)
	if said := second.Notices(); len(said) != 3 || said[0] != moved || !strings.Contains(said[1], second.Serving().URL+" ") || !strings.Contains(said[2], "token add") {
		t.Errorf("it says %q", said)
	}
	second.want(second.send("GET /", nil, second.bearer("ci")), 200)
	if first.bearer("ci"); len(first.Notices()) != 1 {
		t.Errorf("with its port and a token, it says %q", first.Notices())
	}
}

// everywhere plays a listener on every address, which no test opens.
type everywhere struct{ net.Listener }

func (everywhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv6unspecified, Port: 9747} }

func TestServingBeyondLoopbackWithoutTLSDrawsAWarning(t *testing.T) {
	s := &Server{config: newRig(t, nil).config, listener: newListener(everywhere{}, nil)}
	s.config.Address = "0.0.0.0:9747"
	said := strings.Join(s.Notices(), "\n")
	if !strings.Contains(said, "http://127.0.0.1:9747 and every other address") || !strings.Contains(said, "warning: 0.0.0.0:9747 is open to the network without TLS") {
		t.Errorf("it says:\n%s", said)
	}
	for life, warned := range map[time.Duration]bool{time.Hour: false, -time.Hour: true} {
		pair := must(certtest.Issue(t.TempDir(), "server", nil, life))
		s.certificate = must(loadCertificate(pair.Cert, pair.Key))
		if said := strings.Join(s.Notices(), "\n"); strings.Contains(said, "without TLS") || strings.Contains(said, "clients will refuse") != warned {
			t.Errorf("with a certificate for %s, it says:\n%s", life, said)
		}
	}
}

func TestARenewedCertificateIsTakenUpOnceItIsWhole(t *testing.T) {
	dir := t.TempDir()
	authority := must(certtest.Issue(dir, "authority", nil, time.Hour))
	old, renewed := must(certtest.Issue(dir, "old", authority, time.Hour)), must(certtest.Issue(dir, "renewed", authority, time.Hour))
	for _, files := range [][2]string{{old.Cert, renewed.Key}, {old.Key, old.Cert}, {dir, old.Key}, {old.Cert, old.Key + ".missing"}} {
		_, err := Listen(Config{Address: "127.0.0.1:0", Cert: files[0], Key: files[1]})
		if err == nil || catalog.Classify(err).Class != catalog.Invalid || !strings.Contains(err.Error(), "--serve-") || !strings.Contains(err.Error(), dir) {
			t.Errorf("%q: %v", files, err)
		}
	}

	r := newRig(t, func(c *Config, _ *limits) { c.Cert, c.Key = old.Cert, old.Key })
	roots, good := x509.NewCertPool(), r.bearer("ci")
	roots.AppendCertsFromPEM(must(os.ReadFile(authority.Cert)))
	r.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	wantServed := func(name string) {
		t.Helper()
		r.certificate.mu.Lock()
		r.certificate.looked = time.Time{}
		r.certificate.mu.Unlock()
		response := r.send("GET /", nil, good)
		if r.want(response, 200); response.TLS.PeerCertificates[0].Subject.CommonName != name {
			t.Errorf("want the %s certificate; the log is:\n%s", name, r.log())
		}
	}
	must(0, os.Rename(renewed.Cert, old.Cert))
	wantServed("old")
	wantServed("old")
	must(0, os.Rename(renewed.Key, old.Key))
	wantServed("renewed")
	if strings.Count(r.log(), "is kept") != 1 || strings.Count(r.log(), "new certificate") != 1 {
		t.Errorf("the log is:\n%s", r.log())
	}
	r.want(r.send("GET /", nil, good, "Host: localhost", "Origin: http://localhost"), 403)
}

func TestTheCertificatesNamesAreTheServers(t *testing.T) {
	named := &certificate{}
	named.current.Store(&tls.Certificate{Leaf: &x509.Certificate{DNSNames: []string{"pi.example", "*.lab.example"}}})
	s := newSite(Config{}, true, named)
	for host, want := range map[string]bool{"pi.example": true, "a.lab.example": true, "lab.example": false, "evil.example": false} {
		if got := s.isCalled(host); got != want {
			t.Errorf("%s: %v", host, got)
		}
	}
}
