package llm

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
)

// format is one vendor's wire format.
type format interface {
	// url is where a request goes. base has no final slash.
	url(base, model string, q quirks) string
	// headers sets the key, if there is one, and whatever else the API wants.
	headers(h http.Header, key string)
	// body returns what to send as JSON. r has been through [prepare].
	body(model string, r Request, q quirks) any
	// reader returns a function that adds to d one event of a stream, or a whole answer.
	reader(d *draft) func(data []byte) error
}

// quirks is what a server has turned out to want, other than its provider's custom.
type quirks uint32

const (
	noStreamOptions quirks = 1 << iota
	otherTokenLimit
	noTemperature
	noStream
	noSchema
	needsSignatures

	// lasting is those that depend on the model, and not on one request.
	lasting = noStreamOptions | otherTokenLimit | noTemperature | noStream | needsSignatures
)

func (q quirks) has(one quirks) bool { return q&one != 0 }

// blamed returns a quirk, not yet in q, that would avoid what a refusal names.
func (q quirks) blamed(r Request, said string) quirks {
	for _, c := range [...]struct {
		quirk   quirks
		applies bool
	}{
		{noStreamOptions, mentions(said, "stream_options", "include_usage")},
		{otherTokenLimit, r.MaxTokens > 0 && mentions(said, "max_completion_tokens") && mentions(said, "support", "unknown", "unrecognized", "extra", "unexpected")},
		{noTemperature, r.Temperature != nil && mentions(said, "temperature")},
		{noStream, mentions(said, "to stream", "streaming is not", "support stream", "'stream'", "tools with stream")},
		{noSchema, len(r.Schema) > 0 && mentions(said, "schema", "response_format", "output_config", "output format", "json mode", "mime type", "grammar")},
		{needsSignatures, mentions(said, "thought_signature", "thought signature")},
	} {
		if c.applies && !q.has(c.quirk) {
			return c.quirk
		}
	}
	return 0
}

func mentions(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

// object is a JSON object on its way out.
type object = map[string]any

func isObject(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && json.Valid(text)
}

// isSet reports whether a field of an answer was there, and not null.
func isSet(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

// resultText is for formats that have no flag for a failed call.
func resultText(r Result) string {
	if r.Failed {
		return "Error: " + r.Text
	}
	return r.Text
}
