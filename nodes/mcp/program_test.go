//go:build linux

package mcp

import (
	"os"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	eventually(t, "the end of process "+pid, func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAProgramIsKeptApartAndClearedUp(t *testing.T) {
	for _, name := range []string{"AGENTKIT_SECRET_MAIL", "OPENAI_API_KEY", "NATS_PASSWORD"} {
		t.Setenv(name, "not-for-the-server")
	}
	config := program("answers")
	config["env"] = object{"SHOP_API_KEY": "key {{secret.TOKEN}}"}
	config["tools"] = object{"slow": object{"timeout": "1s"}}
	n := start(t, accept(t, config))
	if env := call(t, n, "environment", nil).Text; strings.Contains(env, "not-for-the-server") || !strings.Contains(env, "SHOP_API_KEY=key "+token) || !strings.Contains(env, "PATH=") {
		t.Error("the server's environment has too much or too little")
	}
	if got := call(t, n, "echo", nil).Text; got != "2026-07-28" {
		t.Errorf("the revision is %s", got)
	}
	fails(t, n, "slow", node.Unknown, "no result within 1s")
	eventually(t, "the log", func() bool {
		return strings.Contains(n.Logs(), "told to stop") && strings.Contains(n.Logs(), "a banner on stdout") && strings.Contains(n.Logs(), "a line on stderr")
	})

	orphan := call(t, n, "spawn", nil).Text
	fails(t, n, "die", node.Unknown, "the server ended with exit status 3; the call may have been carried out")
	awaitEnd(t, orphan)
	fails(t, n, "flood", node.Unknown, "limit of 16 MiB")

	server, child := call(t, n, "pid", nil).Text, call(t, n, "spawn", nil).Text
	must(t, n.Stop())
	awaitEnd(t, server)
	awaitEnd(t, child)
}

// persist calls until a server has started within the short time that it was given.
func persist(t *testing.T, n *nodetest.Node, action string) (r result) {
	t.Helper()
	n.CallTimeout = time.Minute
	eventually(t, action, func() bool {
		var err error
		if r, err = nodetest.Call[result](n, action, nil); node.ClassOf(err) != node.Transient {
			must(t, err)
		}
		return err == nil
	})
	return r
}

func TestAProgramThatHangsIsReplaced(t *testing.T) {
	t.Parallel()
	config := accept(t, program("answers"))
	config["start_timeout"] = "2s"
	n := start(t, config)
	first := persist(t, n, "pid").Text
	persist(t, n, "freeze")
	if second := persist(t, n, "pid").Text; second == first {
		t.Error("the same process answered")
	}
	awaitEnd(t, first)
}

func TestOlderProgramsThatMishandleDiscovery(t *testing.T) {
	t.Parallel()
	config := accept(t, program("answers"))
	for _, manner := range []string{"dies", "ignores"} {
		config["command"], config["start_timeout"] = program(manner)["command"], "3s"
		if got := persist(t, start(t, config), "echo").Text; got != "2025-11-25" {
			t.Errorf("%s: the revision is %s", manner, got)
		}
	}
}

func TestAProgramThatDoesNotServe(t *testing.T) {
	config := accept(t, program("answers"))
	config["command"] = []string{"./no-such-program"}
	fails(t, start(t, config), "echo", node.Fatal, "cannot be started")
	config["command"] = []string{"sh", "-c", "echo " + poison + " >&2; exit 7"}
	fails(t, start(t, config), "echo", node.Transient, "the tool was not called: the server ended with exit status 7")
}
