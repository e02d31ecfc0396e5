// Package http is the node kind that makes HTTP requests to listed hosts.
package http

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"
	"time"

	"agentkit/bridges/charset"
	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/scalar"
	"agentkit/nodes/internal/size"
	"agentkit/nodes/internal/webclass"
)

// largest leaves room in a result for an answer both as text and as JSON.
const largest = 3 << 20

type config struct {
	Allow   []string      `json:"allow" required:"true" doc:"The hosts that may be reached: host, host:port or *.example.com"`
	MaxSize string        `json:"max_size" default:"1MiB" doc:"The largest answer, once unpacked"`
	Timeout time.Duration `json:"timeout" default:"20s" doc:"The longest time for a request and its answer"`
	Proxy   bool          `json:"proxy" doc:"Use the proxy named by HTTPS_PROXY or HTTP_PROXY"`
}

type getParams struct {
	URL     string                     `json:"url" required:"true" format:"uri" doc:"An http or https address"`
	Query   map[string]json.RawMessage `json:"query" doc:"Added to the address; a list repeats its name"`
	Headers map[string]json.RawMessage `json:"headers" doc:"Request headers"`
}

type requestParams struct {
	Method string `json:"method" default:"POST" doc:"The method, such as POST, PUT or DELETE"`
	getParams
	Body *string         `json:"body" doc:"Text to send"`
	JSON json.RawMessage `json:"json" doc:"A value to send as JSON, in place of body"`
}

type result struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers" doc:"By their names in lower case"`
	Body    string            `json:"body" doc:"The answer as text"`
	JSON    json.RawMessage   `json:"json" doc:"The answer as a value, or null if it is not JSON"`
}

// Kind declares the node.
var Kind = node.Define("http", "Makes HTTP requests to listed hosts.", func(d *node.Decl, c config) node.Opener {
	get := node.Action[getParams, result](d, "get", node.Read, "Fetches an address.").Concurrent()
	request := node.Action[requestParams, result](d, "request", node.Act, "Sends a request that may change something.").Concurrent()

	client := &web.Client{MaxSize: size.Limit(d, c.MaxSize, largest), Timeout: c.Timeout, Proxy: c.Proxy}
	for _, text := range c.Allow {
		host, err := web.ParseHost(text)
		if err != nil {
			d.Reject("allow", err)
		}
		client.Allow = append(client.Allow, host)
	}
	if len(c.Allow) == 0 {
		d.Reject("allow", errors.New("it names no host; write allow: [example.com]"))
	}
	if c.Timeout <= 0 {
		d.Reject("timeout", errors.New("it must be above zero"))
	}

	return func(context.Context) (io.Closer, error) {
		get.Serve(func(ctx context.Context, p getParams) (result, error) {
			response, err := client.Do(ctx, p.request())
			return resultOf(response), webclass.Read(err)
		})
		request.Serve(func(ctx context.Context, p requestParams) (result, error) {
			r := p.request()
			r.Method = p.Method
			switch {
			case p.Body != nil && p.JSON != nil:
				return result{}, node.Errorf(node.Invalid, "give body or json, not both")
			case p.Body != nil:
				r.Body, r.ContentType = []byte(*p.Body), "text/plain; charset=utf-8"
			case p.JSON != nil:
				r.Body, r.ContentType = p.JSON, "application/json"
			}
			response, err := client.Do(ctx, r)
			return resultOf(response), webclass.Change(err)
		})
		return nil, nil
	}
})

func (p getParams) request() web.Request {
	r := web.Request{URL: p.URL, Query: url.Values{}, Header: map[string]string{}}
	for name, v := range p.Query {
		var list []json.RawMessage // null leaves it empty, and so leaves the name out
		if json.Unmarshal(v, &list) != nil {
			list = []json.RawMessage{v}
		}
		for _, item := range list {
			r.Query.Add(name, scalar.Text(item))
		}
	}
	for name, v := range p.Headers {
		r.Header[name] = scalar.Text(v)
	}
	return r
}

func resultOf(response *web.Response) result {
	if response == nil {
		return result{}
	}
	r := result{Status: response.Status, Headers: map[string]string{}, Body: response.Text(), JSON: response.JSON()}
	for name, values := range response.Header {
		r.Headers[strings.ToLower(name)] = charset.Decode([]byte(strings.Join(values, ", ")), "")
	}
	return r
}
