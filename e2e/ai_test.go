//go:build linux

package e2e

import (
	"strings"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

func TestAnalyzeTakesItsModelFromTheEnvironmentAndJournalsItsTokens(t *testing.T) {
	server := llmtest.Start(t, func(llmtest.Turn) llmtest.Answer {
		return llmtest.Answer{Text: `{"total": 12.5}`, Usage: llm.Usage{Input: 40, Output: 2}}
	})
	w := testWorld(t, "nodes: [{id: ai, kind: ai}]")
	w.env = append(w.env, server.Env()...)
	called, err := w.run("agentkit", "call", "-f", "dataflow.yml", "ai.analyze", "--json",
		"--params", `{"prompt": "Total?", "text": "12.50 EUR", "schema": {"required": ["total"]}}`)
	check(t, err)
	if !strings.Contains(called.stdout, `"value":{"total":12.5}`) {
		t.Fatalf("got %+v", called)
	}
	runs, err := w.run("agentkit", "runs", "--json")
	check(t, err)
	if !strings.Contains(runs.stdout, `"tokens":42`) {
		t.Errorf("got %+v", runs)
	}
}
