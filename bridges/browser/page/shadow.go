package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agentkit/bridges/browser/cdp"
)

type domNode struct {
	BackendNodeID         int
	ShadowRootType        string
	Children, ShadowRoots []domNode
}

func (n domNode) closedRoots(found []int) []int {
	if n.ShadowRootType == "closed" {
		found = append(found, n.BackendNodeID)
	}
	for _, child := range append(n.Children, n.ShadowRoots...) {
		found = child.closedRoots(found)
	}
	return found
}

// findClosedRoots shows the helper the closed shadow roots that its hook cannot have
// seen: those written in the HTML, and those made before the tab was attached.
func (d *document) findClosedRoots(ctx context.Context) error {
	parsed, err := d.evaluate(ctx, d.world, `document.readyState === "loading" ? null : document`, nil)
	if err != nil || parsed.ObjectID == "" {
		return err
	}
	defer d.release(parsed)
	err = d.revealRoots(ctx, parsed.ObjectID)
	// The protocol refuses a page that is nested too deeply, which can be read all the same.
	if _, refused := errors.AsType[*cdp.Error](err); err == nil || refused {
		d.searched, err = true, nil
	}
	return err
}

func (d *document) revealRoots(ctx context.Context, objectID string) error {
	p := d.page
	if !d.late {
		// The page as text costs a small part of what it does as a tree.
		var html json.RawMessage
		err := p.call(ctx, d.session, "DOM.getOuterHTML", cdp.Params{"objectId": objectID, "includeShadowDOM": true}, &html)
		if err != nil || !strings.Contains(string(html), `shadowrootmode=\"closed\"`) {
			return err
		}
	}
	var whole struct{ Node domNode }
	if err := p.call(ctx, d.session, "DOM.describeNode", cdp.Params{"objectId": objectID, "depth": -1, "pierce": true}, &whole); err != nil {
		return err
	}
	var resolving []*cdp.Call
	for _, id := range whole.Node.closedRoots(nil) {
		resolving = append(resolving, d.session.Start("DOM.resolveNode", cdp.Params{"backendNodeId": id}))
	}
	for _, call := range resolving {
		var root struct{ Object object }
		if err := p.wait(ctx, call, &root); err != nil {
			return err
		}
		d.session.Start("Runtime.callFunctionOn", cdp.Params{
			"objectId": root.Object.ObjectID, "functionDeclaration": fmt.Sprintf("function () { window.%s.reveal(this) }", p.token),
		})
		d.release(root.Object)
	}
	return nil
}
