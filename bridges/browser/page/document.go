package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// document is what one frame shows between two navigations, and the helper in it.
type document struct {
	page    *Page
	session cdp.Session
	frameID string
	world   world
	mirror
	// stirred is set when the helper has told of a change since its last look.
	stirred atomic.Bool

	// setUp guards the three below.
	setUp sync.Mutex
	// hooked is cleared when the page has thrown the hooks' listeners away.
	hooked bool
	// late says that the page ran before the hooks, and searched that its closed shadow roots are known.
	late, searched bool
}

// remote is the reply to an evaluation.
type remote struct {
	Result           object
	ExceptionDetails *struct {
		Text      string
		Exception object
	}
}

type object struct {
	ObjectID, Description, UnserializableValue string
	Value                                      json.RawMessage
}

// thrown is an exception.
type thrown string

func (t thrown) Error() string { return string(t) }

func (r remote) err() error {
	if r.ExceptionDetails == nil {
		return nil
	}
	e := r.ExceptionDetails.Exception
	message, _, _ := strings.Cut(e.Description, "\n    at ")
	if message == "" {
		message = r.ExceptionDetails.Text + " " + string(e.Value)
	}
	return thrown(message)
}

// errStale means that the helper no longer has the element that it was asked about.
const errStale = thrown("Error: stale")

func (d *document) invocation(function string, args []any) string {
	list, _ := json.Marshal(append([]any{}, args...)) // numbers, text and lists of them
	return fmt.Sprintf("%s.%s(...%s)", d.page.token, function, list)
}

// start calls a function of the helper. Its result travels as one string, which is
// many times faster than the protocol's own encoding of objects.
func (d *document) start(function string, args ...any) *cdp.Call {
	return d.session.Start("Runtime.evaluate", cdp.Params{
		"expression":      "Promise.resolve(" + d.invocation(function, args) + ").then(JSON.stringify)",
		"uniqueContextId": d.world.UniqueID, "awaitPromise": true, "returnByValue": true,
	})
}

func (d *document) finish(ctx context.Context, call *cdp.Call, result any) error {
	var reply struct {
		remote
		Result struct{ Value string }
	}
	if err := d.page.wait(ctx, call, &reply); err != nil {
		return d.explain(err)
	}
	if err := reply.err(); err != nil || result == nil {
		return err
	}
	return json.Unmarshal([]byte(reply.Result.Value), result)
}

// explain reads the browser's refusal of an evaluation, or a subframe's lost process, as the document's end.
func (d *document) explain(err error) error {
	gone := errors.Is(err, cdp.ErrGone)
	if _, refused := errors.AsType[*cdp.Error](err); refused && !gone || gone && d.session != d.page.session {
		return errReplaced
	}
	return err
}

func (d *document) ask(ctx context.Context, result any, function string, args ...any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return d.finish(ctx, d.start(function, args...), result)
}

// evaluate runs an expression in a world. An object that it returns lasts until release.
func (d *document) evaluate(ctx context.Context, in world, expression string, more cdp.Params) (object, error) {
	params := cdp.Params{"expression": expression, "uniqueContextId": in.UniqueID, "objectGroup": d.page.token}
	for key, value := range more {
		params[key] = value
	}
	var reply remote
	if err := d.page.call(ctx, d.session, "Runtime.evaluate", params, &reply); err != nil {
		return object{}, d.explain(err)
	}
	return reply.Result, reply.err()
}

// element returns the protocol's handle on an element, and what lets go of it.
func (d *document) element(ctx context.Context, local int) (id string, release func(), err error) {
	found, err := d.evaluate(ctx, d.world, d.invocation("element", []any{local}), nil)
	return found.ObjectID, func() { d.release(found) }, err
}

func (d *document) release(o object) {
	if o.ObjectID != "" {
		d.session.Start("Runtime.releaseObject", cdp.Params{"objectId": o.ObjectID})
	}
}

// pageWorld returns the page's own world, which is zero where the frame may not run scripts.
func (d *document) pageWorld() world {
	d.page.mu.Lock()
	defer d.page.mu.Unlock()
	if current := d.page.frames.byID[d.frameID]; current != nil && current.document == d {
		return current.page
	}
	return world{}
}

// prepare makes sure that both halves of the script run, and know all that they should.
func (d *document) prepare(ctx context.Context) error {
	d.setUp.Lock()
	defer d.setUp.Unlock()
	if !d.hooked {
		if _, err := d.evaluate(ctx, d.world, d.page.helperSource(), nil); err != nil {
			return err
		}
		if own := d.pageWorld(); own.ID != 0 {
			// Only the console can list an element's listeners, so it lends the hooks its function.
			source := fmt.Sprintf("[%s, window.%s.start(getEventListeners)][0]", d.page.hooksSource(), d.page.token)
			late, err := d.evaluate(ctx, own, source, cdp.Params{"includeCommandLineAPI": true})
			if _, broken := errors.AsType[thrown](err); err != nil && !broken {
				return err
			}
			d.late = d.late || string(late.Value) == "true"
		}
		d.hooked = true
	}
	if d.searched {
		return nil
	}
	return d.findClosedRoots(ctx)
}

func (d *document) rehook() {
	d.setUp.Lock()
	defer d.setUp.Unlock()
	d.hooked = d.pageWorld().ID == 0
}

// refusal turns an error from before anything was done into what the caller should make of it.
func refusal(err error, id uitree.ID) error {
	_, refused := errors.AsType[*uitree.Refusal](err)
	switch {
	case err == nil || refused:
		return err
	case errors.Is(err, errStale), errors.Is(err, errReplaced) && id != 0:
		return uitree.Refuse(uitree.Stale, "%s is no longer on the page", id.Ref())
	case errors.Is(err, errDialog):
		return uitree.Refuse(uitree.Obscured, "%v", err)
	case errors.Is(err, cdp.ErrGone):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return uitree.Refuse(uitree.Unavailable, "the page does not answer: it is still loading, or a script keeps it busy")
	}
	return uitree.Refuse(uitree.Unavailable, "%v", err)
}
