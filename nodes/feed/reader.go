package feed

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/bridges/feed"
	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/webclass"
)

// parallel bounds the feeds that are downloaded at once, and so the memory that they take.
const parallel = 8

// reader is used by one handler at a time.
type reader struct {
	// feeds holds the addresses as the owner wrote them, and urls the same with their secrets.
	feeds  []string
	urls   []*url.URL
	client web.Client
	memory *memory
}

// peek fails only if every feed does.
func (r *reader) peek(ctx context.Context, p fetchParams) (fetchResult, error) {
	listed, errs := r.downloadAll(ctx)
	result := fetchResult{Items: []item{}, Errors: []feedError{}}
	class, reasons := node.Business, []string{}
	for i, name := range r.feeds {
		if errs[i] == nil {
			result.Items = append(result.Items, r.memory.sift(name, listed[i])...)
			continue
		}
		result.Errors = append(result.Errors, feedError{Feed: name, Message: errs[i].Error()})
		reasons = append(reasons, name+": "+errs[i].Error())
		if node.ClassOf(errs[i]) == node.Transient {
			class = node.Transient
		}
	}
	if len(reasons) == len(r.feeds) {
		return fetchResult{}, node.Errorf(class, "no feed could be read: %s", strings.Join(reasons, "; "))
	}
	slices.SortStableFunc(result.Items, func(a, b item) int { return strings.Compare(a.Published, b.Published) })
	result.More = max(0, len(result.Items)-p.Limit)
	result.Items = result.Items[:len(result.Items)-result.More]
	return result, nil
}

// downloadAll leaves the caller time to hear of the feeds that did answer.
func (r *reader) downloadAll(ctx context.Context) ([][]item, []error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Until(deadline)*9/10, errors.New("the call's time ran out"))
		defer cancel()
	}
	listed, errs := make([][]item, len(r.feeds)), make([]error, len(r.feeds))
	slots := make(chan struct{}, parallel)
	var downloads sync.WaitGroup
	for i := range r.feeds {
		slots <- struct{}{}
		downloads.Go(func() {
			defer func() { <-slots }()
			listed[i], errs[i] = r.download(ctx, i)
		})
	}
	downloads.Wait()
	return listed, errs
}

func (r *reader) download(ctx context.Context, i int) (items []item, err error) {
	client := r.client
	client.Allow = []web.Host{web.HostOf(r.urls[i]), web.AnyPublic()}
	response, err := client.Do(ctx, web.Request{URL: r.urls[i].String(), Header: map[string]string{
		"Accept": "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.8",
	}})
	if err != nil {
		return nil, webclass.Read(err)
	}
	base := *response.URL
	base.User, base.RawQuery = nil, "" // links must not inherit credentials
	entries, err := feed.Parse(response.Body, response.Charset(), &base)
	for _, e := range entries[max(0, len(entries)-maxEntries):] {
		it := item{ID: e.ID, Feed: r.feeds[i], Title: e.Title, Link: e.Link, Summary: e.Summary}
		if !strings.Contains(e.ID, ":") { // not a URI, so another feed may use it too
			it.ID = "feed:" + digest(it.Feed)[:8] + ":" + e.ID
		}
		if !e.Published.IsZero() {
			it.Published = e.Published.Format(time.RFC3339)
		}
		items = append(items, it)
	}
	return items, err
}

func (r *reader) fetch(ctx context.Context, p fetchParams) (fetchResult, error) {
	result, err := r.peek(ctx, p)
	if err != nil {
		return result, err
	}
	if ctx.Err() != nil {
		return result, node.Errorf(node.Transient, "%w; the items are still new", context.Cause(ctx))
	}
	_, err = r.mark(ctx, markParams{Items: result.Items})
	return result, err
}

func (r *reader) mark(_ context.Context, p markParams) (markResult, error) {
	for _, it := range p.Items {
		if !slices.Contains(r.feeds, it.Feed) {
			return markResult{}, node.Errorf(node.Invalid, "%q is not one of this node's feeds", it.Feed)
		}
	}
	count, err := r.memory.remember(p.Items)
	if err != nil {
		return markResult{}, node.Errorf(node.Transient, "%w", err)
	}
	return markResult{Marked: count}, nil
}

// stream remembers items only once they are sent, so a crash may repeat one but loses none.
func (r *reader) stream(ctx context.Context, out *node.Out[item]) error {
	result, err := r.peek(ctx, fetchParams{Limit: maxEntries})
	for _, failed := range result.Errors {
		node.Log(ctx).Warn(fmt.Sprintf("%s: %s", failed.Feed, failed.Message))
	}
	sent := 0
	for err == nil && sent < len(result.Items) {
		if err = out.Send(ctx, result.Items[sent]); err == nil {
			sent++
		}
	}
	_, saveErr := r.memory.remember(result.Items[:sent])
	return errors.Join(err, saveErr)
}
