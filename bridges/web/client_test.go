package web

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// clientOf returns a client for which every name resolves to one loopback server.
func clientOf(t *testing.T, handle http.HandlerFunc, allow ...string) *Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	c := &Client{MaxSize: 1 << 10, Timeout: time.Minute, resolve: func(string) string { return server.Listener.Addr().String() }}
	for _, text := range allow {
		host, err := ParseHost(text)
		if err != nil {
			t.Fatal(err)
		}
		c.Allow = append(c.Allow, host)
	}
	return c
}

func TestOnlyAHostListedByNameMayBeLocal(t *testing.T) {
	var hits atomic.Int32
	c := clientOf(t, func(http.ResponseWriter, *http.Request) { hits.Add(1) }, "*.a.test", "nas.a.test", "B.test:8080")
	for address, want := range map[string]string{
		"http://nas.a.test/": "", "http://NAS.a.test.:81/": "", "http://b.test:8080/": "",
		"http://www.a.test/": "local address", "http://a.test/": "not an allowed", "http://xa.test/": "not an allowed",
		"http://b.test/": "not an allowed", "http://nas.a.test@c.test/": "not an allowed",
	} {
		before := hits.Load()
		_, err := c.Do(t.Context(), Request{URL: address})
		e, _ := errors.AsType[*Error](err)
		if want == "" && err != nil ||
			want != "" && (e == nil || e.Cause != Forbidden || e.Sent || hits.Load() != before || !strings.Contains(e.Error(), want)) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestPublicAddresses(t *testing.T) {
	for want, list := range map[bool]string{
		true:  "203.0.113.7 2001:db8::1 64:ff9b::cb00:7107",
		false: "127.0.0.2 ::1 :: 0.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 224.0.0.1",
	} {
		for text := range strings.FieldsSeq(list) {
			if isPublic(netip.MustParseAddr(text)) != want {
				t.Errorf("%s: want %v", text, want)
			}
		}
	}
}

func TestHeadersStayWithTheirServer(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = w.Write([]byte(r.Header.Get("Authorization") + r.Header.Get("X-Key") + r.Referer()))
	}, "a.test", "www.a.test")
	for to, want := range map[string]string{
		"/next": "ab", "http://www.a.test/": "", "http://a.test:81/": "", "http://www.a.test/?to=http://a.test/": "",
	} {
		r, err := c.Do(t.Context(), Request{
			URL: "http://a.test/", Query: url.Values{"to": {to}}, Header: map[string]string{"Authorization": "a", "X-Key": "b"},
		})
		if err != nil || r.Text() != want {
			t.Errorf("to %s: got %+v, %v", to, r, err)
		}
	}
	for _, to := range []string{"http://b.test/", "ftp://a.test/"} {
		_, err := c.Do(t.Context(), Request{URL: "http://a.test/", Query: url.Values{"to": {to}}})
		if e, _ := errors.AsType[*Error](err); e == nil || e.Cause != Forbidden {
			t.Errorf("to %s: got %v", to, err)
		}
	}
}

// No other test may use a proxy: a process reads these variables only once.
func TestAProxyIsUsedOnlyWhenAsked(t *testing.T) {
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		t.Setenv(name, "")
	}
	t.Setenv("HTTP_PROXY", "http://proxy.test:3128")
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.RequestURI)) }, "a.test")
	for proxy, want := range map[bool]string{false: "/x", true: "http://a.test/x"} {
		c.Proxy = proxy
		if r, err := c.Do(t.Context(), Request{URL: "http://a.test/x"}); err != nil || r.Text() != want {
			t.Errorf("with proxy %v: got %+v, %v", proxy, r, err)
		}
	}
}

func TestNothingIsSentToAnUntrustedServer(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	c := Client{Allow: []Host{{name: "127.0.0.1"}}, MaxSize: 1, Timeout: time.Minute}
	_, err := c.Do(t.Context(), Request{Method: http.MethodPost, URL: server.URL})
	if e, _ := errors.AsType[*Error](err); e == nil || e.Cause != Untrusted || e.Sent {
		t.Errorf("got %v", err)
	}
}

func TestHostsThatAreRefused(t *testing.T) {
	for _, text := range []string{"", "*", "https://a.test", "a.test/x", "a.test:", "a.test:99999", "a.*.test", "*a.test", "a b", "bücher.test"} {
		if h, err := ParseHost(text); err == nil {
			t.Errorf("%q gave %+v", text, h)
		}
	}
}

func TestAHostAllowsItselfAndNoLongerName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.StringMatching(`[a-zA-Z][a-z0-9-]{0,5}(\.[a-z]{1,4}){0,3}`), rapid.Just("::1")).Draw(t, "name")
		h, err := ParseHost(name)
		allowed, named := match([]Host{h}, &url.URL{Host: net.JoinHostPort(name, "81")})
		longer, _ := match([]Host{h}, &url.URL{Host: net.JoinHostPort("x."+name, "81")})
		if err != nil || !allowed || !named || longer {
			t.Fatal(err, allowed, named, longer)
		}
	})
}

func FuzzRequest(f *testing.F) {
	f.Add("http://a.test/a b?c=d e&é#f", "x\r\nInjected: 1", "*.a.test:80")
	f.Fuzz(func(t *testing.T, address, text, host string) {
		if h, err := ParseHost(host); err == nil && h.name == "" {
			t.Errorf("%q would allow any host", host)
		}
		r, err := Request{URL: address, Query: url.Values{"q": {text}}, Header: map[string]string{"X": text}}.build(t.Context())
		if err == nil && (strings.ContainsAny(r.URL.RawQuery, " \r\n") || strings.ContainsAny(r.Header.Get("X"), "\r\n\x00")) {
			t.Errorf("built %v %q", r.URL, r.Header)
		}
	})
}
