package llm

import (
	"encoding/json"
	"net/http"
	"testing"
)

func TestGeminiGetsItsThoughtSignatureBack(t *testing.T) {
	answer := events(`{"candidates":[{"content":{"parts":[{"text":"Hm","thought":true},{"text":"Now."},` +
		`{"functionCall":{"name":"fan__set","args":{"on":true}},"thoughtSignature":"c2ln"},{"functionCall":{"name":"sensor__read"}}]},"finishReason":"STOP"}]}`)
	p := play(t, answer, answer, refuses(http.StatusBadRequest, "Function call is missing a thought_signature in functionCall parts."), answer)
	m := p.model(t, "gemini/m")
	reply := mustComplete(t, m, hello())
	if reply.Text != "Now." || callsOf(reply) != `fan.set{"on":true} sensor.read{}` || reply.Stop != ToolUse {
		t.Errorf("got %+v", reply)
	}
	mustComplete(t, m, followUp(hello(), reply))
	wantIn(t, p.heard()[1].body, `"name":"fan__set"},"thoughtSignature":"c2ln"}`, "!"+geminiUnsigned)

	reply.Calls[0].Signature = "anthropic:[]"
	mustComplete(t, m, followUp(hello(), reply))
	wantIn(t, p.heard()[3].body, `"name":"fan__set"},"thoughtSignature":"`+geminiUnsigned)
}

func TestGeminiGetsOnlyTheKeywordsThatItTakes(t *testing.T) {
	const schema = `{"$schema":"x","type":"object","properties":{"pattern":{"type":"string","pattern":"a","default":"a"},` +
		`"b":{"const":"x"},"a":{"$ref":"#/definitions/d","description":"d"},"c":{"enum":[true]},"any":true,` +
		`"list":{"items":{"anyOf":[{"exclusiveMinimum":0,"maximum":9}]}}},"additionalProperties":false,"definitions":{"d":{"not":{}}}}`
	const want = `{"type":"object","properties":{"pattern":{"type":"string"},"b":{"enum":["x"]},"a":{"$ref":"#/$defs/d"},"c":{},"any":{},` +
		`"list":{"items":{"anyOf":[{"maximum":9}]}}},"additionalProperties":false,"$defs":{"d":{}}}`
	p := play(t, events(`{"promptFeedback":{"blockReason":"SAFETY"}}`))
	r := hello()
	r.Tools[0].Params, r.Schema = json.RawMessage(schema), json.RawMessage(schema)
	if reply := mustComplete(t, p.model(t, "gemini/m"), r); reply.Stop != Refused {
		t.Errorf("got %+v", reply)
	}
	wantIn(t, p.heard()[0].body, `"parametersJsonSchema":`+want, `"responseJsonSchema":`+want)
}

func FuzzGeminiSchema(f *testing.F) {
	f.Add([]byte(`{"properties":{"a":{"const":1}},"anyOf":[null,{"$ref":3}],"items":[]}`))
	f.Fuzz(func(t *testing.T, schema []byte) {
		if got := geminiSchema(schema); json.Valid(schema) && !isObject(got) {
			t.Errorf("got %s", got)
		}
	})
}
