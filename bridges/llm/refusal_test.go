package llm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARefusalKeepsItsStatusAndGetsItsCause(t *testing.T) {
	r := hello()
	r.Messages[0].Images = []Image{{MIME: "image/png"}}
	for _, c := range []struct {
		status   int
		message  string
		cause    Cause
		requests int
	}{
		{400, "messages: roles must alternate", BadRequest, 1},
		{400, "tools.0.name: 'image' is not a good name", BadRequest, 1},
		{400, "You uploaded an unsupported image.", BadRequest, 1},
		{404, "model not found", BadRequest, 1},
		{401, "Incorrect API key", Auth, 1},
		{400, "API key not valid. Please pass a valid API key.", Auth, 1},
		{429, "insufficient_quota", Auth, 1},
		{429, "slow down", RateLimited, maxAttempts},
		{529, "Overloaded", Unavailable, maxAttempts},
		{400, "This model's maximum context length is 8192 tokens.", TooLong, 1},
		{400, "prompt is too long: 250000 tokens > 200000 maximum", TooLong, 1},
		{400, "the request exceeds the available context size", TooLong, 1},
		{400, "llama3.2-vision does not support tools", NoTools, 1},
		{500, "tools param requires --jinja flag", NoTools, 1},
		{500, "Unsupported param: tools", NoTools, 1},
		{500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", NoImages, 1},
		{400, "Invalid content type. image_url is only supported by certain models.", NoImages, 1},
		{400, "unknown variant `image_url`, expected `text`", NoImages, 1},
	} {
		p := play(t, refuses(c.status, c.message))
		_, err := p.model(t, "openai/m").Complete(t.Context(), r, nil)
		if e := wantError(t, err, c.cause, c.message); e.Status != c.status || len(p.heard()) != c.requests {
			t.Errorf("%v has status %d, after %d requests", e, e.Status, len(p.heard()))
		}
	}
}

func TestNoErrorHoldsTheKey(t *testing.T) {
	for _, answer := range []canned{
		refuses(http.StatusUnauthorized, "Incorrect API key provided: "+testKey),
		refuses(http.StatusBadRequest, strings.Repeat("a", maxQuote-12)+testKey),
		{status: http.StatusBadRequest, body: "\x1b[2J" + testKey},
		{status: http.StatusBadRequest, body: `{"echo":"\u0073` + testKey[1:] + `"}`},
		events(`{"error":{"type":"authentication_error","message":"` + testKey + `"}}`),
	} {
		for _, model := range []string{"openai/m", "anthropic/m", "gemini/m"} {
			_, err := play(t, answer).model(t, model).Complete(t.Context(), hello(), nil)
			wantIn(t, fmt.Sprintf("%v %#v", err, err), "[key]", "!"+testKey[1:10], "!\x1b")
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := play(t, says("Hi"))
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
		p := play(t, canned{status: status, header: http.Header{"Location": {other.url}}})
		_, err := p.model(t, "gemini/m").Complete(t.Context(), hello(), nil)
		if e := wantError(t, err, BadRequest, "set base_url"); len(other.heard()) > 0 {
			t.Errorf("%v, yet it was", e)
		}
	}
}

func TestAnUntrustedServerIsNotAsked(t *testing.T) {
	p := &player{answers: []canned{says("Hi")}}
	server := httptest.NewTLSServer(p)
	defer server.Close()
	p.url = server.URL
	_, err := p.model(t, "openai/m").Complete(t.Context(), hello(), nil)
	if e := wantError(t, err, Auth, "certificate"); len(p.heard()) > 0 {
		t.Errorf("%v, yet it was asked", e)
	}
}
