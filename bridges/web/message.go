package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	htmlcharset "golang.org/x/net/html/charset"
	"golang.org/x/net/http/httpguts"

	"agentkit/bridges/charset"
)

// Request is what to send.
type Request struct {
	// Method is GET if it is empty.
	Method, URL string
	// Query is added to the query that URL has.
	Query url.Values
	// Header may hold any text: line breaks and other controls are sent as spaces.
	Header map[string]string
	Body   []byte
	// ContentType applies unless Header has one.
	ContentType string
}

// ParseURL reads an http or https address. Its errors do not repeat the text.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("the URL is malformed: %w", wrapped.Err)
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the URL must start with http:// or https:// and a host")
	}
	return u, nil
}

// CheckHeader says why a request cannot have a header of this name.
func CheckHeader(name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q is not the name of a header", name)
	}
	if strings.EqualFold(name, "Host") {
		return errors.New("the header Host comes from the URL, and cannot be set")
	}
	return nil
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	u, err := ParseURL(r.URL)
	if err != nil {
		return nil, err
	}
	// Every server reads %20 as a space, and not every one a plus.
	added := strings.ReplaceAll(r.Query.Encode(), "+", "%20")
	if u.RawQuery != "" && added != "" {
		added = "&" + added
	}
	u.RawQuery = escapeTyped(u.RawQuery) + added
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(cmp.Or(r.Method, http.MethodGet)), u.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "agentkit")
	if r.ContentType != "" {
		request.Header.Set("Content-Type", r.ContentType)
	}
	for name, text := range r.Header {
		if err := CheckHeader(name); err != nil {
			return nil, err
		}
		request.Header.Set(name, oneLine(text))
	}
	// The transport unpacks only what it asked for itself.
	request.Header.Del("Accept-Encoding")
	return request, nil
}

// escapeTyped escapes what a person may type in a query, and a request line cannot hold.
func escapeTyped(query string) string {
	var escaped []byte
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' || r == 0x7f {
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Response is a whole answer.
type Response struct {
	// URL is where the answer came from, after any redirects.
	URL    *url.URL
	Status int
	Header http.Header
	Body   []byte
}

// Charset returns the encoding that the Content-Type header names, or "".
func (r *Response) Charset() string {
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return params["charset"]
}

// Text returns the body as UTF-8, or "" if it is not text.
func (r *Response) Text() string {
	label := r.Charset()
	if label == "" && !utf8.Valid(r.Body) {
		_, label, _ = htmlcharset.DetermineEncoding(r.Body, "")
	}
	if text := charset.Decode(r.Body, label); !strings.Contains(text, "\x00") {
		return text
	}
	return ""
}

// JSON returns the body if it is JSON, or nil. Small devices mislabel theirs, so
// an object or a list counts under any Content-Type.
func (r *Response) JSON() json.RawMessage {
	text := []byte(strings.TrimSpace(r.Text()))
	labelled := strings.Contains(strings.ToLower(r.Header.Get("Content-Type")), "json")
	if json.Valid(text) && (labelled || text[0] == '{' || text[0] == '[') {
		return text
	}
	return nil
}
