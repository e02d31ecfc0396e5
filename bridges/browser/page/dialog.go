package page

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// errDialog ends every call to a page that has opened a dialog.
var errDialog = errors.New("a dialog is open, and must be answered first")

// dialog is an alert, confirm, prompt or beforeunload. It is shown as a tree of
// its own, so that the common actions can answer it.
type dialog struct {
	Type, Message, DefaultPrompt, URL string

	mu                           sync.Mutex
	root, box, field, ok, cancel uitree.ID
}

func (p *Page) hearDialog(method string, params json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if method == "Page.javascriptDialogOpening" {
		p.dialog = new(dialog)
		_ = json.Unmarshal(params, p.dialog) // it is open, whatever it says
		if p.dialog.Type == "beforeunload" {
			p.dialog.Message = "Leave this page? Changes may not be saved."
		}
		p.suspend()
	} else if p.dialog != nil {
		p.dialog = nil
		p.running, p.suspend = context.WithCancel(context.Background())
	}
}

func (p *Page) openDialog() *dialog {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dialog
}

// untilDialog returns a context that also ends, with errDialog, when a dialog is open.
func (p *Page) untilDialog(ctx context.Context) (context.Context, func()) {
	p.mu.Lock()
	running := p.running
	p.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(running, func() { cancel(errDialog) })
	return ctx, func() { stop(); cancel(nil) }
}

// wait is [cdp.Call.Wait] that gives up when a dialog has stopped the page.
func (p *Page) wait(ctx context.Context, call *cdp.Call, result any) error {
	ctx, done := p.untilDialog(ctx)
	defer done()
	return call.Wait(ctx, result)
}

func (p *Page) call(ctx context.Context, s cdp.Session, method string, params, result any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.openDialog() != nil {
		return errDialog
	}
	return p.wait(ctx, s.Start(method, params), result)
}

// tree shows the dialog in place of the content of root, which may be nil.
func (d *dialog) tree(root *uitree.Node, next func() uitree.ID) (*uitree.Tree, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.box == 0 {
		d.root, d.box, d.field, d.ok, d.cancel = next(), next(), next(), next(), next()
	}
	const pressed = uitree.Click | uitree.Focus
	nodes, focus := []*uitree.Node{{ID: d.ok, Role: "button", Name: "OK", Actions: pressed}}, d.ok
	if d.Type != "alert" {
		nodes = append(nodes, &uitree.Node{ID: d.cancel, Role: "button", Name: "Cancel", Actions: pressed})
	}
	if d.Type == "prompt" {
		field := &uitree.Node{ID: d.field, Role: "textInput", Value: d.DefaultPrompt, Submits: "OK", Actions: pressed | uitree.SetValue}
		nodes, focus = append([]*uitree.Node{field}, nodes...), d.field
	}
	box := &uitree.Node{ID: d.box, Role: "alertDialog", Name: d.Message, State: uitree.Modal}
	for _, node := range nodes {
		box.Children = append(box.Children, node.ID)
	}
	top := &uitree.Node{ID: d.root, Role: "rootWebArea", URL: d.URL, Children: []uitree.ID{d.box}}
	if root != nil {
		top.ID, top.Name, top.Bounds = root.ID, root.Name, root.Bounds
	}
	return (*uitree.Tree)(nil).Apply(uitree.Update{Nodes: append(nodes, box, top), Root: top.ID, Focus: focus})
}

// part says which of the dialog's controls an id is: "ok", "cancel", "field" or "".
func (d *dialog) part(id uitree.ID) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch id {
	case 0:
	case d.ok:
		return "ok"
	case d.cancel:
		return "cancel"
	case d.field:
		return "field"
	}
	return ""
}

// edit changes the answer to a prompt, and returns it.
func (d *dialog) edit(change func(old string) string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if change != nil {
		d.DefaultPrompt = change(d.DefaultPrompt)
	}
	return d.DefaultPrompt
}

// Dialog returns the message of the dialog that is open, if one is.
func (p *Page) Dialog() (message string, open bool) {
	if d := p.openDialog(); d != nil {
		return d.Message, true
	}
	return "", false
}

// Answer closes the open dialog. For a prompt, a nil text leaves what its field holds.
func (p *Page) Answer(ctx context.Context, accept bool, text *string) error {
	d := p.openDialog()
	switch {
	case d == nil:
		return uitree.Refuse(uitree.NotFound, "no dialog is open")
	case text == nil:
		text = new(d.edit(nil))
	case d.Type != "prompt":
		return uitree.Refuse(uitree.Malformed, "this dialog takes no text")
	}
	p.traffic.begin()
	if err := p.session.Call(ctx, "Page.handleJavaScriptDialog", cdp.Params{"accept": accept, "promptText": *text}, nil); err != nil {
		return err
	}
	if p.openDialog() == d { // the reply can overtake the event
		p.hearDialog("Page.javascriptDialogClosed", nil)
	}
	return nil
}
