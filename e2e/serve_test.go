//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/internal/certtest"
)

func TestTheAPIExampleOverTLS(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs curl, which make test installs")
	}
	e := copyExample(t, "api")
	authority, err := certtest.Issue(e.dir, "authority", nil, time.Hour)
	check(t, err)
	pair, err := certtest.Issue(e.dir, "server", authority, time.Hour)
	check(t, err)
	check(t, match(`--serve-cert .*server.crt and --serve-key .*authority.key: .*does not match`,
		e.agentkit(2, "run", "--sim", "--serve=0", "--serve-cert", pair.Cert, "--serve-key", authority.Key).stderr))

	token := strings.TrimSpace(e.agentkit(0, "token", "add", "ci").stdout)
	e.serve("--serve=0", "--serve-cert", pair.Cert, "--serve-key", pair.Key)
	var status struct{ Serving struct{ URL string } }
	check(t, json.Unmarshal([]byte(e.agentkit(0, "status", "--json").stdout), &status))
	fire := func(url string, flags ...string) result {
		r, err := e.run(slices.Concat([]string{"curl", "-si", "--oauth2-bearer", token, "-d", `{"limit":-50}`, url + "/api/skills/cool"}, flags)...)
		check(t, err)
		return r
	}
	const untrusted = 60
	if r := fire(status.Serving.URL); r.code != untrusted {
		t.Errorf("without the authority, curl gives %+v", r)
	}
	if r := fire(strings.Replace(status.Serving.URL, "https:", "http:", 1)); strings.Contains(r.stdout, `"task"`) {
		t.Errorf("without TLS, curl gives %+v", r)
	}
	check(t, match(`^0`, e.read("state/sim/gpio/GPIO27")))
	check(t, match(`(?s)^HTTP/1.1 200.*"state":"completed"`, fire(status.Serving.URL, "--cacert", authority.Cert).stdout))
	check(t, match(`^1`, e.read("state/sim/gpio/GPIO27")))
	e.stop()
}
