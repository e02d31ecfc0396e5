package serve

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHostAndOrigin(t *testing.T) {
	r := newRig(t, func(c *Config, _ *limits) {
		c.Hosts, c.Origins = []string{"pi.example"}, []string{"https://app.example"}
	})
	good := r.bearer("ci")
	for _, host := range []string{"localhost:1", "LOCALHOST.", "[::1]:80", "127.0.0.2", "pi.example", "Pi.Example:443"} {
		r.want(r.send("GET /", nil, good, "Host: "+host), 200)
		r.want(r.send("GET /", nil, good, "Host: "+host, "Origin: http://"+host), 200)
	}
	for _, host := range []string{"evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "x.pi.example", "192.0.2.1", "0.0.0.0"} {
		r.want(r.send("GET /", nil, good, "Host: "+host, "Origin: http://"+host), 403, "--serve-host")
		r.want(r.send("GET /.well-known/agent.json", nil, "Host: "+host), 403)
	}
	for _, origin := range []string{"null", "http://evil.example", "http://127.0.0.1:1", "http://app.example", "https://app.example:8443", "https://pi.example"} {
		for _, line := range []string{"POST /", "OPTIONS /"} {
			if got := r.want(r.send(line, nil, good, "Origin: "+origin), 403, "--serve-origin"); strings.Contains(got, "Access-Control") {
				t.Errorf("%s gets:\n%s", origin, got)
			}
		}
	}
	const page, allowed = "Origin: https://app.example", "Access-Control-Allow-Origin: https://app.example"
	r.want(r.send("OPTIONS /", nil, page), 204, allowed, "Access-Control-Allow-Headers: Authorization")
	r.want(r.send("POST /", nil, page, good), 200, allowed)
	r.want(r.send("POST /", nil, page), 401, allowed)
}

func TestBeyondLoopbackAddressesAndTheMachinesNameAreAccepted(t *testing.T) {
	short, _, _ := strings.Cut(must(os.Hostname()), ".")
	s := newSite(Config{Address: "0.0.0.0:9747"}, false, nil)
	for host, want := range map[string]bool{
		"192.0.2.1:9747": true, "[2001:db8::1]": true, short: true, short + ".local:9747": true,
		"": false, "evil.example": false, short + ".evil.example": false,
	} {
		if got := s.isCalled(hostOf(host)); got != want {
			t.Errorf("%q: %v", host, got)
		}
	}
}

func TestNamesAndOriginsAreWrittenAsBrowsersDo(t *testing.T) {
	for text, want := range map[string]string{
		"Pi.Example.": "pi.example", "pi:8443": "pi", "[::1]:80": "::1", "2001:db8::1": "2001:db8::1",
		"": "", "*": "", "*.example": "", "https://pi": "", "pi/": "", "a,b": "", "me@pi": "", "厨房.example": "",
	} {
		if got, err := HostName(text); got != want || (err != nil) != (want == "") {
			t.Errorf("host %q gave %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"HTTPS://App.Example:443/": "https://app.example", "http://localhost:5173": "http://localhost:5173", "http://[::1]:80": "http://[::1]",
		"chrome-extension://abc": "chrome-extension://abc",
		"":                       "", "*": "", "null": "", "app.example": "", "https://*.example": "", "https://a/b": "", "https://a?b": "", "file://": "",
	} {
		if got, err := Origin(text); got != want || (err != nil) != (want == "") {
			t.Errorf("origin %q gave %q, %v", text, got, err)
		}
	}
}

// checkSite requires that a name or an origin which is allowed lets itself in, and no longer one.
func checkSite(t interface{ Errorf(string, ...any) }, text string) {
	admits := func(config Config, host, origin string) bool {
		return newSite(config, true, nil).admit(httptest.NewRecorder(), &http.Request{Host: host, Header: http.Header{"Origin": {origin}}})
	}
	if name, err := HostName(text); err == nil {
		config, host := Config{Hosts: []string{name}}, name
		if strings.Contains(name, ":") {
			host = "[" + name + "]"
		}
		if !admits(config, host+":80", "") || admits(config, name+".evil.example", "") {
			t.Errorf("the host %q, from %q", name, text)
		}
	}
	if origin, err := Origin(text); err == nil {
		config := Config{Origins: []string{origin}}
		if !admits(config, "localhost", origin) || admits(config, "localhost", origin+".evil.example") {
			t.Errorf("the origin %q, from %q", origin, text)
		}
	}
}

func TestWhatIsAllowedLetsOnlyItselfIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkSite(t, rapid.StringMatching(`(https?://)?([aB.*-]{1,5}|\[::[1f]\]|::1)(:(80|443|8))?/?`).Draw(t, "text"))
	})
}

func FuzzSite(f *testing.F) {
	f.Add("https://App.example:443/")
	f.Add("[::1]:80")
	f.Fuzz(func(t *testing.T, text string) { checkSite(t, text) })
}
