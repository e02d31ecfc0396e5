package page

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// Eval runs a script in the main frame, as the console would, and returns its last
// value as JSON. A promise is waited for, and a script may use await and return.
func (p *Page) Eval(ctx context.Context, script string) (json.RawMessage, error) {
	top, err := p.top(ctx)
	if err == nil {
		err = top.prepare(ctx)
	}
	if err == nil {
		err = top.finish(ctx, p.touch(top, "", 0), nil)
	}
	if err != nil {
		return nil, refusal(err, 0)
	}
	value, err := p.evaluate(ctx, script)
	if exception, ok := errors.AsType[thrown](err); ok && strings.HasPrefix(string(exception), "SyntaxError: Illegal return") {
		value, err = p.evaluate(ctx, "(async () => {"+script+"\n})()")
	}
	if exception, ok := errors.AsType[thrown](err); ok {
		return nil, uitree.Refuse(uitree.Declined, "the script threw %.2000s", string(exception))
	}
	if value == nil {
		value = json.RawMessage("null")
	}
	return value, made(err)
}

func (p *Page) evaluate(ctx context.Context, script string) (json.RawMessage, error) {
	params := cdp.Params{"expression": script, "replMode": true, "awaitPromise": true}
	if deadline, ok := ctx.Deadline(); ok {
		params["timeout"] = max(time.Until(deadline).Milliseconds(), 1) // or an endless loop would outlive the call
	}
	var reply remote
	if err := p.call(ctx, p.session, "Runtime.evaluate", params, &reply); err != nil {
		return nil, err
	}
	if id := reply.Result.ObjectID; id != "" && reply.err() == nil {
		defer p.session.Start("Runtime.releaseObject", cdp.Params{"objectId": id})
		reply = remote{}
		err := p.call(ctx, p.session, "Runtime.callFunctionOn", cdp.Params{
			"objectId": id, "functionDeclaration": "function () { return this }", "awaitPromise": true, "returnByValue": true,
		}, &reply)
		if refused, ok := errors.AsType[*cdp.Error](err); ok && !errors.Is(err, cdp.ErrGone) {
			return nil, thrown("nothing, but its value cannot be JSON: " + refused.Message)
		} else if err != nil {
			return nil, err
		}
	}
	return reply.Result.Value, reply.err()
}
