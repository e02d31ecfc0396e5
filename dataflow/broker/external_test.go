package broker_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"pgregory.net/rapid"

	"agentkit/dataflow/broker"
	"agentkit/internal/certtest"
)

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func asWritten(password string) (string, error) { return password, nil }

// serveConfig runs a server as its owner would have set it up, and returns its address.
func serveConfig(t *testing.T, config string) string {
	t.Helper()
	options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true, AuthTimeout: 30}
	if err := options.ProcessConfigString(config); err != nil {
		t.Fatal(err)
	}
	s := sure(server.NewServer(options))
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s.Addr().String()
}

func TestAnExternalServerThatWillNotDoIsExplained(t *testing.T) {
	dir := t.TempDir()
	ca := sure(certtest.Issue(dir, "ca", nil, time.Hour))
	cert := sure(certtest.Issue(dir, "server", ca, time.Hour))
	user := func(name, permissions string) string {
		return fmt.Sprintf("{user: %s, password: hunter2, permissions: {%s}}", name, permissions)
	}
	users := func(list ...string) string { return "authorization {users: [" + strings.Join(list, ",") + "]}\n" }
	core := user("core", `publish: "agentkit.>", subscribe: "agentkit.>"`)
	narrow := user("nodes", `publish: {deny: ["agentkit.*.request.*", "agentkit.*.control.*", "agentkit.*.question.*"]}`)
	nodes := broker.External{NodeUser: "nodes:hunter2"}

	for name, c := range map[string]struct {
		config string
		flags  broker.External
		want   string
	}{
		"all is well":     {users(core, narrow), nodes, ""},
		"another user":    {users(narrow), broker.External{}, "check the user and password"},
		"another prefix":  {users(core), broker.External{Prefix: "lab.one"}, `"lab.one.`},
		"no publishing":   {users(user("core", `publish: {deny: "agentkit.*.errand.*"}`)), broker.External{}, "Publish to"},
		"no subscribing":  {users(user("core", `subscribe: {deny: "agentkit.*.answer.*"}`)), broker.External{}, "docs/nats.md"},
		"small payloads":  {"max_payload: 64KB", broker.External{}, "max_payload is 65536"},
		"no TLS":          {users(core), broker.External{CA: ca.Cert}, "the server has no TLS"},
		"an unknown CA":   {fmt.Sprintf("tls {cert_file: %q, key_file: %q, timeout: 30}", cert.Cert, cert.Key), broker.External{}, "--nats-ca"},
		"too wide a user": {users(core, user("nodes", `publish: {deny: "agentkit.*.request.*"}`)), nodes, "go round the gate"},
		"too narrow":      {users(core, user("nodes", `publish: "agentkit.*.out.>"`)), nodes, "the nodes' NATS user: nats: permissions violation"},
		"two accounts":    {"accounts {A: {users: [" + core + "]}, B: {users: [" + narrow + "]}}", nodes, "one account"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serveConfig(t, c.config)
			c.flags.URLs = "nats://core:hunter2@" + address
			_, err := c.flags.Enter(t.Context(), asWritten)
			if text := fmt.Sprint(err); (err == nil) != (c.want == "") || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestACredentialsFileAdmitsAFlowWithSubjectsOfItsOwn(t *testing.T) {
	operator, account, user := sure(nkeys.CreateOperator()), sure(nkeys.CreateAccount()), sure(nkeys.CreateUser())
	address := serveConfig(t, fmt.Sprintf("operator: %q\nresolver: MEMORY\nresolver_preload: {%s: %q}",
		sure(jwt.NewOperatorClaims(sure(operator.PublicKey())).Encode(operator)),
		sure(account.PublicKey()), sure(jwt.NewAccountClaims(sure(account.PublicKey())).Encode(operator))))
	creds := filepath.Join(t.TempDir(), "user.creds")
	text := sure(jwt.FormatUserConfig(sure(jwt.NewUserClaims(sure(user.PublicKey())).Encode(account)), sure(user.Seed())))
	if err := os.WriteFile(creds, text, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := (broker.External{URLs: "nats://" + address}).Enter(t.Context(), asWritten); err == nil {
		t.Error("the server admits anyone")
	}
	flags := broker.External{URLs: "nats://" + address, Creds: creds}
	first, second := sure(flags.Enter(t.Context(), asWritten)), sure(flags.Enter(t.Context(), asWritten))
	if first.Nodes.GetPrefix() == second.Nodes.GetPrefix() {
		t.Errorf("two runs share the prefix %s", first.Nodes.GetPrefix())
	}
}

func TestAnyPasswordIsReadAsWrittenAndKeptOutOfTheAddress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := "hunter2" + rapid.StringOf(rapid.RuneFrom([]rune(",:@/%?# a1é"))).Draw(t, "password")
		access, err := broker.Access(broker.External{URLs: "nats://me:" + url.PathEscape(password) + "@a,tls://[::1]:7/"})
		if err != nil || access.GetPassword() != password || fmt.Sprint(access.GetUrl(), access.GetMoreUrls()) != "tls://a:4222[tls://[::1]:7]" {
			t.Fatalf("got %v and %v", access, err)
		}
		// Or the owner forgets to encode it.
		access, err = broker.Access(broker.External{URLs: "nats://me:" + password + "@a"})
		if shown := fmt.Sprint(err, access.GetUrl(), access.GetMoreUrls()); strings.Contains(shown, "hunter2") {
			t.Fatalf("got %s", shown)
		}
	})
}

func FuzzExternalURLs(f *testing.F) {
	f.Add("tls://me:p%40ss@a:1,nats://[::1]")
	f.Fuzz(func(t *testing.T, list string) {
		access, err := broker.Access(broker.External{URLs: list})
		if err != nil {
			return
		}
		for _, address := range append(access.GetMoreUrls(), access.GetUrl()) {
			if strings.ContainsAny(address, "@,") {
				t.Errorf("%q gives the address %q", list, address)
			}
		}
	})
}
