package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestPlainJSONAnswersAStreamRequest(t *testing.T) {
	const gemini = `{"candidates":[{"content":{"parts":[{"text":"Hi"},{"functionCall":{"name":"fan__set","args":{"on":true}}}]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":3,"candidatesTokenCount":1,"thoughtsTokenCount":1}}`
	for model, body := range map[string]string{
		"openai/m": `{"choices":[{"message":{"content":[{"type":"text","text":"Hi"}],"tool_calls":[{"id":"a","function":{"name":"fan__set","arguments":"{\"on\":true}"}}]}}],` +
			`"usage":{"prompt_tokens":3,"completion_tokens":2}}`,
		"anthropic/m": `{"type":"message","content":[{"type":"text","text":"Hi"},{"type":"tool_use","id":"a","name":"fan__set","input":{"on":true}}],` +
			`"stop_reason":"tool_use","usage":{"input_tokens":3,"output_tokens":2}}`,
		"gemini/m": gemini, "gemini/list": "[" + gemini + "]",
	} {
		var text string
		reply, err := play(t, canned{body: "\n" + body}).model(t, model).Complete(t.Context(), hello(), func(s string) { text += s })
		if err != nil || text != "Hi" || callsOf(reply) != `fan.set{"on":true}` || reply.Usage != (Usage{Input: 3, Output: 2}) || reply.Model != model {
			t.Errorf("%s: got %+v, %v", model, reply, err)
		}
	}
}

type forever struct {
	text string
	at   int
}

func (f *forever) Read(p []byte) (int, error) {
	n := copy(p, f.text[f.at:])
	f.at = (f.at + n) % len(f.text)
	return n, nil
}

func TestAnEndlessAnswerMeetsALimit(t *testing.T) {
	long := strings.Repeat("a", 64<<10)
	for _, c := range [][3]string{
		{"", events(delta(`{"content":"` + long + `"}`)).body, "4 MiB"},
		{"", events(delta(`{"reasoning_content":"` + long + `"}`)).body, "4 MiB"},
		{"", events(delta(`{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`)).body, "128 tool calls"},
		{"data: ", long, "8 MiB"},
		{"", "data: " + long + "\n", "8 MiB"},
		{`{"a":"`, long, "8 MiB"},
		{"", ": " + long + "\n\n", "128 MiB"},
	} {
		err := receive(io.MultiReader(strings.NewReader(c[0]), &forever{text: c[1]}), openAI{}, &draft{}, func() {})
		if wantError(t, err, Cut, c[2]).passing() {
			t.Errorf("%v would be retried", err)
		}
	}
}

func TestAStreamIsReadWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.String()).Draw(t, "pieces")
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		stream := rapid.SampledFrom([]string{"", "\uFEFF", ": hello\n\n"}).Draw(t, "start")
		for _, piece := range pieces {
			text, _ := json.Marshal(piece)
			stream += "event: x\ndata:" + delta("\ndata: "+`{"content":`+string(text)+"}") + "\n\n"
		}
		stream = strings.ReplaceAll(stream, "\n", newline) + "data: " + stopped
		var d draft
		if err := receive(iotest.OneByteReader(strings.NewReader(stream)), openAI{}, &d, func() {}); err != nil || d.text.String() != strings.Join(pieces, "") {
			t.Fatalf("got %q, %v", d.text.String(), err)
		}
		cut := stream[:rapid.IntRange(0, len(stream)-1).Draw(t, "cut")]
		if receive(strings.NewReader(cut), openAI{}, &draft{}, func() {}) == nil {
			t.Fatalf("%q passed for whole", cut)
		}
	})
}

func TestEveryToolNameComesBack(t *testing.T) {
	allowed := regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)
	rapid.Check(t, func(t *rapid.T) {
		names := toolNames{}
		all := rapid.SliceOf(rapid.StringMatching(`(a{62})?[a._é1-]{0,4}`)).Draw(t, "names")
		var wires []string
		for _, name := range all {
			wires = append(wires, names.wire(name))
		}
		for i, name := range all {
			if !allowed.MatchString(wires[i]) || names[wires[i]] != name || names.wire(name) != wires[i] {
				t.Fatalf("%q became %q", name, wires[i])
			}
		}
	})
}

func FuzzReceive(f *testing.F) {
	f.Add([]byte(events(delta(`{"content":"a","tool_calls":[{"index":-1,"id":"a","function":{"name":"b"}}]}`), stopped, "[DONE]").body))
	f.Add([]byte(events(`{"type":"content_block_delta","index":9,"delta":{"partial_json":"{","thinking":"a"}}`, `{"error":{"details":[1]}}`).body))
	f.Add([]byte(`[{"candidates":[{"content":{"parts":[{"functionCall":{}}]},"finishReason":"STOP"}]}]`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, format := range []format{openAI{}, anthropic{}, gemini{}} {
			var streamed strings.Builder
			d := &draft{onText: func(text string) { streamed.WriteString(text) }}
			if receive(bytes.NewReader(body), format, d, func() {}) != nil {
				continue
			}
			reply := d.reply(hello())
			restore(reply.Calls, hello(), toolNames{}, "p")
			next, _ := prepare(followUp(hello(), reply), "p")
			if _, err := json.Marshal(format.body("m", next, 0)); err != nil || reply.Text != streamed.String() || reply.Usage.Output < 0 {
				t.Errorf("%T gave %+v, which goes back with %v", format, reply, err)
			}
		}
	})
}
