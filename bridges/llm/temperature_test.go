package llm_test

import (
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

func TestATemperatureOfZeroIsSent(t *testing.T) {
	server := llmtest.Start(t, func(llmtest.Turn) llmtest.Answer { return llmtest.Answer{Text: "ok"} })
	config := server.Config()
	config.Temperature = new(0.0)
	model, err := llm.New(config, func(string) string { return "" })
	if err == nil {
		_, err = model.Complete(t.Context(), llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "hi"}}}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	if sent := server.Turns()[0].Temperature; sent == nil || *sent != 0 {
		t.Errorf("sent %v", sent)
	}
}
