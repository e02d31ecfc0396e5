package llm

import (
	"net/http"
	"net/url"
	"strings"
)

// geminiUnsigned is the documented thought signature for a call that another model made.
const geminiUnsigned = "skip_thought_signature_validator"

// gemini is the generateContent format. A [Call.Signature] is its thoughtSignature.
type gemini struct{}

func (gemini) url(base, model string, q quirks) string {
	if !strings.HasSuffix(base, "/v1beta") {
		base = strings.TrimSuffix(base, "/v1") + "/v1"
	}
	if !strings.HasPrefix(model, "models/") && !strings.HasPrefix(model, "tunedModels/") {
		model = "models/" + model
	}
	base += "/" + strings.ReplaceAll(url.PathEscape(model), "%2F", "/")
	if q.has(noStream) {
		return base + ":generateContent"
	}
	return base + ":streamGenerateContent?alt=sse"
}

func (gemini) headers(h http.Header, key string) {
	if key != "" {
		h.Set("X-Goog-Api-Key", key)
	}
}

func (gemini) body(_ string, r Request, q quirks) any {
	contents := []object{}
	add := func(role string, parts []object) {
		if parts != nil { // an empty turn is refused
			contents = append(contents, object{"role": role, "parts": parts})
		}
	}
	for _, m := range r.Messages {
		if m.Role == Assistant {
			add("model", geminiModel(m, q))
		} else {
			add("user", geminiResults(m))
			add("user", geminiUser(m))
		}
	}
	config := object{}
	body := object{"contents": contents, "generationConfig": config}
	if r.System != "" {
		body["systemInstruction"] = object{"role": "user", "parts": []object{{"text": r.System}}}
	}
	var functions []object
	for _, t := range r.Tools {
		functions = append(functions, object{"name": t.Name, "description": t.Description, "parametersJsonSchema": geminiSchema(t.Params)})
	}
	if functions != nil {
		body["tools"] = []object{{"functionDeclarations": functions}}
	}
	if r.MaxTokens > 0 {
		config["maxOutputTokens"] = r.MaxTokens
	}
	if r.Temperature != nil && !q.has(noTemperature) {
		config["temperature"] = *r.Temperature
	}
	if len(r.Schema) > 0 && !q.has(noSchema) {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", geminiSchema(r.Schema)
	}
	return body
}

func geminiModel(m Message, q quirks) (parts []object) {
	if m.Text != "" {
		parts = append(parts, object{"text": m.Text})
	}
	for i, c := range m.Calls {
		part := object{"functionCall": object{"id": c.ID, "name": c.Name, "args": c.Args}}
		if c.Signature != "" {
			part["thoughtSignature"] = c.Signature
		} else if i == 0 && q.has(needsSignatures) { // of parallel calls, only the first has one
			part["thoughtSignature"] = geminiUnsigned
		}
		parts = append(parts, part)
	}
	return parts
}

// geminiResults is a turn of its own, which must have as many parts as there were calls.
func geminiResults(m Message) (parts []object) {
	for _, r := range m.Results {
		response := object{"output": r.Text}
		if r.Failed {
			response = object{"error": r.Text}
		}
		parts = append(parts, object{"functionResponse": object{"id": r.CallID, "name": r.Name, "response": response}})
	}
	return parts
}

func geminiUser(m Message) (parts []object) {
	for _, image := range m.Images {
		parts = append(parts, object{"inlineData": object{"mimeType": image.MIME, "data": image.Data}})
	}
	if m.Text != "" {
		parts = append(parts, object{"text": m.Text})
	}
	return parts
}
