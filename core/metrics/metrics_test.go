package metrics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"agentkit/core/gate"
	"agentkit/dataflow/supervisor"
)

func healthy() supervisor.Status {
	return supervisor.Status{
		Name:     "heating",
		Machines: []supervisor.MachineStatus{{Name: "local", State: supervisor.MachineConnected}, {Name: "pi", State: supervisor.MachineConnected}},
		Nodes: []supervisor.NodeStatus{
			{ID: "once", Machine: "local", State: supervisor.Finished, Inputs: []supervisor.InputStatus{{Name: "in", TimedOut: true}}},
			{ID: "led", Machine: "pi", State: supervisor.Running, Restarts: 2, Inputs: []supervisor.InputStatus{{Name: "set", Received: 70, Dropped: 3}}},
		},
	}
}

// parse reads a page with Prometheus's own parser and linter. Its keys are a name and the labels' values.
func parse(t *testing.T, page []byte) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		t.Fatalf("%v\n%s", err, page)
	}
	if problems, err := promlint.New(bytes.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Fatalf("%v %v\n%s", err, problems, page)
	}
	values := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			key := strings.TrimPrefix(name, "agentkit_")
			for _, label := range metric.GetLabel() {
				key += " " + label.GetValue()
			}
			if _, twice := values[key]; twice {
				t.Errorf("%s comes twice", key)
			}
			values[key] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
		}
	}
	return values
}

func get(t *testing.T, url string) (*http.Response, []byte) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		t.Fatal(err)
	}
	return response, body
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	server, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for _, path := range []string{"/metrics", "/healthz"} {
		if response, body := get(t, server.URL()+path); response.StatusCode != http.StatusServiceUnavailable || string(body) != "the flow is starting\n" {
			t.Errorf("%s at the start: %s %q", path, response.Status, body)
		}
	}
	if _, err := Listen(strings.TrimPrefix(server.URL(), "http://")); err == nil || !strings.Contains(err.Error(), "--metrics") {
		t.Errorf("a port in use: %v", err)
	}

	server.Show(Source{
		Status:   func(context.Context) (supervisor.Status, error) { return healthy(), nil },
		Verdicts: func() map[gate.Verdict]uint64 { return map[gate.Verdict]uint64{gate.Pass: 4, gate.Fail: 0} },
	})
	if response, body := get(t, server.URL()+"/healthz"); response.StatusCode != http.StatusOK || string(body) != "ok\n" {
		t.Errorf("health: %s %q", response.Status, body)
	}
	response, page := get(t, server.URL()+"/metrics")
	if format := expfmt.ResponseFormat(response.Header); format.FormatType() != expfmt.TypeTextPlain {
		t.Errorf("Prometheus takes the page for %q", format)
	}
	values := parse(t, page)
	for key, want := range map[string]float64{
		"flow_info heating false": 1, "healthy": 1, "halted": 0, "runs_total pass": 4, "runs_total fail": 0,
		"machine_connected pi": 1, "machine_halted pi": 0, "node_state pi led running": 1, "node_restarts_total pi led": 2,
		"input_received_total pi led set": 70, "input_dropped_total pi led set": 3, "input_timed_out local once in": 1,
	} {
		if got, ok := values[key]; !ok || got != want {
			t.Errorf("%s is not %v in:\n%s", key, want, page)
		}
	}
}

func FuzzAnyNameIsALabel(f *testing.F) {
	for _, seed := range []string{"厨房", `a"} 1` + "\nagentkit_halted 1", `back\slash\n`, "\xff\r\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		var page bytes.Buffer
		if err := expose(&page, supervisor.Status{Name: name}, nil); err != nil {
			t.Fatal(err)
		}
		if values := parse(t, page.Bytes()); values["flow_info "+strings.ToValidUTF8(name, "\uFFFD")+" false"] != 1 || len(values) != 4 {
			t.Errorf("read %v from:\n%s", values, &page)
		}
	})
}

func TestEachTroubleIsNamedOnce(t *testing.T) {
	type status = supervisor.Status
	for want, spoil := range map[string]func(*status){
		"the flow is halted":           func(s *status) { s.Halted, s.Machines[1].Halted = true, true },
		"no flow runs on this machine": func(s *status) { s.Nodes = nil },
		`machine "pi" is halted`:       func(s *status) { s.Machines[1].Halted = true },
		`machine "pi" is unreachable`: func(s *status) {
			s.Machines[1].State, s.Nodes[1].State = supervisor.MachineUnreachable, supervisor.Unreachable
		},
		`node "led" is failed`:                 func(s *status) { s.Nodes[1].State, s.Nodes[1].Error = supervisor.Failed, "its own words" },
		`node "led" is restarting`:             func(s *status) { s.Nodes[1].State = supervisor.Restarting },
		`node "led" cannot drive its device`:   func(s *status) { s.Nodes[1].Error = "its own words" },
		`node "led": input "set" is timed out`: func(s *status) { s.Nodes[1].Inputs[0].TimedOut = true },
	} {
		spoilt := healthy()
		spoil(&spoilt)
		server := &Server{source: Source{Status: func(context.Context) (status, error) { return spoilt, nil }}}
		if got := answer(server, "/healthz"); got != "503 "+want+"\n" {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := answer(server, "/metrics"); !strings.HasPrefix(got, "200 ") || !slices.Contains(strings.Split(got, "\n"), "agentkit_healthy 0") {
			t.Errorf("when %s:\n%s", want, got)
		}
	}
}

func answer(server *Server, path string) string {
	recorder := httptest.NewRecorder()
	server.routes().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	return fmt.Sprint(recorder.Code, " ", recorder.Body)
}

func TestAStuckSupervisorIsUnhealthyAndAskedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		freed := make(chan struct{})
		server := &Server{source: Source{Status: func(context.Context) (supervisor.Status, error) {
			asked.Add(1)
			<-freed
			return healthy(), nil
		}}}
		for _, path := range []string{"/healthz", "/metrics", "/healthz"} {
			if got := answer(server, path); got != "503 the supervisor has not answered for 3s\n" || asked.Load() != 1 {
				t.Errorf("%s gave %q, after %d questions", path, got, asked.Load())
			}
		}
		close(freed)
		if got := answer(server, "/healthz"); got != "200 ok\n" {
			t.Errorf("afterwards: %q", got)
		}
	})
}

func TestAMachineSpeaksOnlyForItsOwnLoad(t *testing.T) {
	own, claimed := Sample{PID: 1}, Sample{PID: 2}
	load := Load{Machines: map[string]Sample{"local": own}, Nodes: map[string]Sample{"once": own}}
	load.Take("pi", healthy().Nodes[1:], Load{
		Machines: map[string]Sample{"local": claimed, "pi": claimed},
		Nodes:    map[string]Sample{"once": claimed, "led": claimed, "ghost": claimed},
	})
	want := Load{Machines: map[string]Sample{"local": own, "pi": claimed}, Nodes: map[string]Sample{"once": own, "led": claimed}}
	if fmt.Sprint(load) != fmt.Sprint(want) {
		t.Errorf("got %v", load)
	}
}
