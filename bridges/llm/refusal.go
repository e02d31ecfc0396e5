package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
)

const maxQuote = 500

// refusal is a server's account of a failure, in an answer of its own or inside a stream.
type refusal struct {
	status  int
	message string
	// labels holds its type and codes, which are for programs.
	labels string
	// delay is the retryDelay of Google's RetryInfo, such as "3.5s".
	delay string
}

func (r *refusal) Error() string { return r.labels }

// refusalOf reads the error bodies of all the formats, which differ little. status
// is 0 for an error inside a stream.
func refusalOf(status int, body []byte) *refusal {
	var view any
	if json.Unmarshal(body, &view) != nil {
		return &refusal{status: cmp.Or(status, http.StatusInternalServerError), message: string(body)}
	}
	if list, ok := view.([]any); ok && len(list) > 0 {
		view = list[0]
	}
	fields, _ := view.(object)
	if inner, ok := fields["error"].(object); ok {
		fields = inner
	}
	text := func(key string) string {
		s, _ := fields[key].(string)
		return s
	}
	r := &refusal{
		status: status, message: cmp.Or(text("message"), text("error"), text("detail")),
		labels: strings.ToLower(text("type") + " " + text("code") + " " + text("status")),
	}
	if r.message == "" {
		plain, _ := json.Marshal(view) // undoes any escapes, which would hide a key from the mask
		r.message = string(plain)
	}
	details, _ := fields["details"].([]any)
	for _, detail := range details {
		detail, _ := detail.(object)
		if delay, ok := detail["retryDelay"].(string); ok {
			r.delay = delay
		}
	}
	if code, _ := fields["code"].(float64); status == 0 && code >= 400 && code < 600 {
		r.status = int(code)
	}
	r.status = cmp.Or(r.status, statusOf(r.labels))
	return r
}

func statusOf(labels string) int {
	switch {
	case mentions(labels, "rate_limit", "resource_exhausted", "quota", "throttl"):
		return http.StatusTooManyRequests
	case mentions(labels, "overloaded", "unavailable"):
		return http.StatusServiceUnavailable
	case mentions(labels, "authentication", "permission"):
		return http.StatusUnauthorized
	case mentions(labels, "invalid", "not_found", "data_inspection"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// cause goes by the words too: llama.cpp, for one, answers 500 to what it cannot do.
func (r *refusal) cause(request Request, said string) Cause {
	unable := mentions(said, "not support", "unsupported", "only supported", "n't support", "not enabled", "unknown variant", "not a multimodal", "no endpoints found")
	hasImages := slices.ContainsFunc(request.Messages, func(m Message) bool { return len(m.Images) > 0 })
	switch {
	case r.status == http.StatusUnauthorized, r.status == http.StatusPaymentRequired, r.status == http.StatusForbidden,
		mentions(said, "insufficient_quota", "api key not valid", "credit balance"):
		return Auth
	case r.status == http.StatusTooManyRequests:
		return RateLimited
	case r.status == http.StatusRequestEntityTooLarge, mentions(said, "context_length", "context length", "context size", "context window",
		"prompt is too long", "maximum number of tokens", "range of input length"):
		return TooLong
	case len(request.Tools) > 0 && (mentions(said, "--jinja", "enable-auto-tool-choice", "support tools", "support tool use", "support function", "param: tools") ||
		unable && mentions(said, "'tools'", "tools is", "tools are", "function calling", "tool calling", "tool use")):
		return NoTools
	case hasImages && unable && mentions(said, "image", "vision", "multimodal") && !mentions(said, "unsupported image", "format"):
		return NoImages
	case r.status == http.StatusRequestTimeout, r.status == http.StatusConflict, r.status >= 500 && r.status != http.StatusNotImplemented:
		return Unavailable
	}
	return BadRequest
}

// refused turns a refusal of request into an error. header is nil inside a stream.
func (e *endpoint) refused(request Request, r *refusal, header http.Header) *Error {
	said := strings.ToLower(r.message) + " " + r.labels
	err := &Error{Cause: r.cause(request, said), Status: r.status, said: said}
	err.Message = strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.base.Host, r.status, http.StatusText(r.status)))
	if header == nil {
		err.Message = e.base.Host + " reported an error in its answer"
	}
	if quote := e.quote(r.message); quote != "" && r.status >= http.StatusBadRequest {
		err.Message += ": " + quote
	}
	switch {
	case r.status < http.StatusBadRequest:
		err.Message += "; redirects are not followed, so set base_url to the final address"
	case err.Cause == Auth:
		err.Message += "; " + e.keyAdvice
	case r.status == http.StatusNotFound && err.Cause == BadRequest:
		err.Message += "; check the model's name, and the path in base_url"
	}
	if err.wait, err.waitSet = retryAfter(header); !err.waitSet {
		err.wait, err.waitSet = parseWait(strings.TrimSuffix(r.delay, "s"), time.Second)
	}
	return err
}

// quote makes a server's words fit for a log: one short line, without the key.
func (e *endpoint) quote(text string) string {
	if e.key != "" {
		text = strings.ReplaceAll(text, e.key, "[key]")
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > maxQuote {
		text = text[:maxQuote] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
