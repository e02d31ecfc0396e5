package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/internal/template"
	"agentkit/nodes/internal/filled"
	"agentkit/nodes/internal/scalar"
	"agentkit/nodes/internal/webclass"
)

const maxAnswer = 1 << 20

type webhookConfig struct {
	URL     string            `json:"url" required:"true" doc:"The address; like the headers and the body, it may hold {{text}}, {{title}} and {{secret.NAME}}"`
	Method  string            `json:"method" default:"POST" enum:"POST,PUT,PATCH,GET"`
	Headers map[string]string `json:"headers" doc:"Request headers; one that comes out empty is left out"`
	Body    json.RawMessage   `json:"body" doc:"Text, or an object to send as JSON (default: the message's text)"`
	Timeout time.Duration     `json:"timeout" default:"20s" doc:"The longest time for a request and its answer"`
	Proxy   bool              `json:"proxy" doc:"Use the proxy named by HTTPS_PROXY or HTTP_PROXY"`
}

// The types of body, each of which escapes values in its own way.
const (
	plainText = "text/plain; charset=utf-8"
	jsonText  = "application/json"
	form      = "application/x-www-form-urlencoded"
)

type webhook struct {
	client    web.Client
	method    string
	url, body *template.Template
	headers   map[string]*template.Template
	// bodyType is "" if there is no body.
	bodyType string
}

func parse(text string) (*template.Template, error) {
	return template.Parse(text, map[string]*schema.Schema{"text": {Type: "string"}, "title": {Type: "string"}})
}

func compile(c webhookConfig) (w *webhook, err error) {
	if c.Timeout <= 0 {
		return nil, errors.New("timeout: it must be above zero")
	}
	w = &webhook{
		client: web.Client{MaxSize: maxAnswer, Timeout: c.Timeout, Proxy: c.Proxy},
		method: c.Method, headers: map[string]*template.Template{},
	}
	if w.url, err = parse(c.URL); err == nil {
		err = checkURL(c.URL, w.url)
	}
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	declared := ""
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		w.headers[name], err = parse(c.Headers[name])
		if err = cmp.Or(web.CheckHeader(name), err); err != nil {
			return nil, fmt.Errorf("headers: %s: %w", name, err)
		}
		if strings.EqualFold(name, "Content-Type") {
			declared = strings.ToLower(c.Headers[name])
		}
	}
	body := scalar.Text(c.Body)
	if c.Body == nil && c.Method == http.MethodGet {
		return w, nil
	} else if c.Body == nil {
		body = "{{text}}"
	}
	if w.body, err = parse(body); err == nil {
		w.bodyType, err = typeOf(body, w.body, declared)
	}
	if err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	return w, nil
}

// sample renders a template with stand-ins, to see what shape it has.
func sample(t *template.Template, in template.Context) (string, error) {
	return filled.Text(t, map[string]any{"text": "x", "title": "x"}, in, func(string) (string, error) { return "1", nil })
}

// checkURL makes sure that only the owner chooses the server.
func checkURL(text string, t *template.Template) error {
	if first, _, _ := strings.Cut(text, "}}"); strings.HasPrefix(first, "{{") && strings.Contains(first, "secret.") {
		return nil
	}
	if _, rest, _ := strings.Cut(text, "://"); strings.HasPrefix(rest, "{{") && !strings.HasPrefix(strings.TrimLeft(rest, "{ "), "secret.") {
		return errors.New("a message cannot choose the host")
	}
	address, err := sample(t, template.URL)
	if err == nil {
		_, err = web.ParseURL(address)
	}
	return err
}

// typeOf goes by the declared Content-Type or, without one, by the body's shape.
func typeOf(text string, t *template.Template, declared string) (string, error) {
	switch {
	case strings.HasPrefix(declared, form):
		return form, nil
	case declared != "" && !strings.Contains(declared, "json"):
		return plainText, nil
	}
	rendered, err := sample(t, template.JSON)
	valid := err == nil && json.Valid([]byte(rendered))
	compact := strings.Join(strings.Fields(text), "")
	meant := declared != "" || strings.HasPrefix(compact, `{"`) || strings.HasPrefix(compact, `[{"`) || strings.HasPrefix(compact, `["`)
	switch {
	case meant && !valid:
		return "", cmp.Or(err, errors.New("it is not valid JSON; if it is not meant to be, set the header Content-Type: text/plain"))
	case meant:
		return jsonText, nil
	}
	return plainText, nil
}

func (w *webhook) sender(secrets filled.Lookup) func(context.Context, message) error {
	return func(ctx context.Context, m message) error {
		r, err := w.request(m, secrets)
		if err != nil {
			return node.Errorf(node.Invalid, "%w", err)
		}
		u, err := web.ParseURL(r.URL)
		if err != nil {
			return node.Errorf(node.Invalid, "%w", err)
		}
		client := w.client
		client.Allow = []web.Host{web.HostOf(u), web.AnyPublic()}
		_, err = client.Do(ctx, r)
		return webclass.Change(err)
	}
}

func (w *webhook) request(m message, secrets filled.Lookup) (r web.Request, err error) {
	vars := map[string]any{"text": m.Text, "title": m.Title}
	r = web.Request{Method: w.method, Header: map[string]string{}, ContentType: w.bodyType}
	if r.URL, err = filled.Text(w.url, vars, template.URL, secrets); err != nil {
		return r, err
	}
	for name, t := range w.headers {
		text, err := filled.Text(t, vars, template.Text, secrets)
		if err != nil {
			return r, err
		}
		if text != "" {
			r.Header[name] = text
		}
	}
	body := ""
	switch w.bodyType {
	case plainText:
		body, err = filled.Text(w.body, vars, template.Text, secrets)
	case jsonText:
		body, err = filled.Text(w.body, vars, template.JSON, secrets)
	case form:
		vars = map[string]any{"text": url.QueryEscape(m.Text), "title": url.QueryEscape(m.Title)}
		body, err = filled.Text(w.body, vars, template.Text, func(name string) (string, error) {
			text, err := secrets(name)
			return url.QueryEscape(text), err
		})
	}
	r.Body = []byte(body)
	return r, err
}
