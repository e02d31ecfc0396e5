package page

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

const (
	// framePatience keeps one stuck frame, such as an advertisement, from hiding the page.
	framePatience = 3 * time.Second
	// maxFrames is how many frames one look reads. Any more are marked busy.
	maxFrames = 128
	// lookAttempts bounds the looks at a page that keeps replacing itself.
	lookAttempts = 20
)

// view holds the latest look.
type view struct{ atomic.Pointer[sight] }

// sight is one look at all the frames.
type sight struct {
	tree *uitree.Tree
	// shown has the main frame first.
	shown []*shown
}

// shown is one document as a look found it.
type shown struct {
	*document
	// The helper was asked request, when its process had made so much effort, and gave answer.
	request lookRequest
	effort  effort
	answer  lookAnswer
	// parent holds this document in the frame element owner.
	parent *shown
	owner  int
}

func (v *view) latest() *sight {
	if s := v.Load(); s != nil {
		return s
	}
	return &sight{}
}

// find returns where an element of this look is.
func (s *sight) find(id uitree.ID) (*shown, int, error) {
	for _, in := range s.shown {
		if local := in.localOf(id); local != 0 {
			return in, local, nil
		}
	}
	return nil, 0, errStale
}

type origin struct {
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Scale float64 `json:"scale"`
}

type box struct {
	X0 float64 `json:"x0"`
	Y0 float64 `json:"y0"`
	X1 float64 `json:"x1"`
	Y1 float64 `json:"y1"`
}

type lookRequest struct {
	Version int    `json:"version"`
	Origin  origin `json:"origin"`
	// View is the part of a frame that may be on screen, in its own coordinates.
	View    box  `json:"view"`
	Covered bool `json:"covered"`
}

type lookAnswer struct {
	Version, Root, Focus, Size int
	Nodes                      []wireNode
	Frames                     []wireFrame
	Freed                      []int
	Listening                  bool
}

type wireFrame struct {
	Node   wireNode
	View   box
	Origin origin
}

// Look returns what the tab shows now.
func (p *Page) Look(ctx context.Context) (*uitree.Tree, error) {
	select {
	case p.looking <- struct{}{}:
		defer func() { <-p.looking }()
	case <-ctx.Done():
		return nil, refusal(context.Cause(ctx), 0)
	}
	var err error
	for range lookAttempts {
		if open := p.openDialog(); open != nil {
			return open.tree(p.view.latest().tree.Root(), p.options.NextID)
		}
		if err = p.look(ctx); !errors.Is(err, errReplaced) && !errors.Is(err, errDialog) {
			break
		}
	}
	if err == nil {
		err = p.failedLoad()
	}
	if err != nil {
		return nil, refusal(err, 0)
	}
	return p.view.latest().tree, nil
}

// looker gathers one look. A look that fails leaves the helpers a version ahead,
// and so they send everything to the next.
type looker struct {
	*Page
	before *sight
	shown  []*shown
	nodes  []*uitree.Node
}

func (p *Page) look(ctx context.Context) error {
	top, err := p.top(ctx)
	if err != nil {
		return err
	}
	l := &looker{Page: p, before: p.view.latest()}
	root, focus, err := l.read(ctx, &shown{document: top}, lookRequest{Origin: origin{Scale: 1}, View: box{X1: math.MaxInt32, Y1: math.MaxInt32}})
	if err != nil {
		return err
	}
	tree, err := l.before.tree.Apply(uitree.Update{Nodes: l.nodes, Root: root, Focus: focus})
	if err == nil {
		p.view.Store(&sight{tree, l.shown})
	}
	return err
}

func (l *looker) read(ctx context.Context, in *shown, request lookRequest) (root, focus uitree.ID, err error) {
	var last *shown
	for _, old := range l.before.shown {
		if old.document == in.document {
			last = old
		}
	}
	own := ctx
	if in.parent != nil {
		var cancel context.CancelFunc
		own, cancel = context.WithTimeout(ctx, framePatience)
		defer cancel()
	}
	if err := in.prepare(own); err != nil {
		return 0, 0, err
	}
	answer, err := in.refresh(own, last, request)
	if err != nil {
		return 0, 0, err
	}
	if !answer.Listening {
		in.rehook()
	}
	in.free(answer.Freed)
	l.shown = append(l.shown, in)
	for i := range answer.Nodes {
		l.nodes = append(l.nodes, in.convert(&answer.Nodes[i], l.options.NextID))
	}
	for _, frame := range answer.Frames {
		node := in.convert(&frame.Node, l.options.NextID)
		l.nodes = append(l.nodes, node)
		inner, innerFocus, err := l.readFrame(ctx, in, request.Origin, frame)
		switch {
		case ctx.Err() != nil, errors.Is(err, errDialog):
			return 0, 0, errors.Join(err, context.Cause(ctx))
		case err != nil:
			node.State |= uitree.Busy
		case inner != 0:
			node.Children = []uitree.ID{inner}
		}
		if answer.Focus == frame.Node.ID {
			focus = innerFocus
		}
	}
	if focus == 0 {
		focus = in.idOf(answer.Focus)
	}
	return in.idOf(answer.Root), focus, nil
}

func (l *looker) readFrame(ctx context.Context, parent *shown, outer origin, frame wireFrame) (root, focus uitree.ID, err error) {
	if len(l.shown) >= maxFrames {
		return 0, 0, errors.New("too many frames")
	}
	finding, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	frameID, err := parent.frameIn(finding, frame.Node.ID)
	if err != nil || frameID == "" {
		return 0, 0, err
	}
	content, err := l.documentOf(finding, parent.session, frameID)
	if err != nil {
		return 0, 0, err
	}
	o, v := frame.Origin, frame.View
	if o.Scale <= 0 {
		return 0, 0, nil
	}
	return l.read(ctx, &shown{document: content, parent: parent, owner: frame.Node.ID}, lookRequest{
		Origin:  origin{outer.X + outer.Scale*o.X, outer.Y + outer.Scale*o.Y, outer.Scale * o.Scale},
		View:    box{(v.X0 - o.X) / o.Scale, (v.Y0 - o.Y) / o.Scale, (v.X1 - o.X) / o.Scale, (v.Y1 - o.Y) / o.Scale},
		Covered: frame.Node.State&uitree.Covered != 0,
	})
}

// frameIn returns the id of the frame that an element holds, or "" for an object that is no document.
func (d *document) frameIn(ctx context.Context, local int) (string, error) {
	d.mu.Lock()
	id := d.frames[local]
	d.mu.Unlock()
	d.page.mu.Lock()
	live := d.page.frames.byID[id] != nil // an element that is moved gets a new frame
	d.page.mu.Unlock()
	if live {
		return id, nil
	}
	element, release, err := d.element(ctx, local)
	if err != nil {
		return "", err
	}
	defer release()
	var reply struct{ Node struct{ FrameID string } }
	if err := d.page.call(ctx, d.session, "DOM.describeNode", cdp.Params{"objectId": element}, &reply); err != nil {
		return "", err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.frames == nil {
		d.frames = map[int]string{}
	}
	d.frames[local] = reply.Node.FrameID
	return reply.Node.FrameID, nil
}

// Query returns the elements that a CSS selector matches, in every frame and shadow
// root. Each one that can be seen is a node of the next Look.
func (p *Page) Query(ctx context.Context, css string) ([]uitree.ID, error) {
	if _, err := p.Look(ctx); err != nil || p.openDialog() != nil {
		return nil, err
	}
	var found []uitree.ID
	for _, in := range p.view.latest().shown {
		var locals []int
		err := in.ask(ctx, &locals, "query", css)
		if exception, ok := errors.AsType[thrown](err); ok && strings.HasPrefix(string(exception), "SyntaxError") {
			return nil, uitree.Refuse(uitree.Malformed, "%q is not a CSS selector", css)
		} else if err != nil && !errors.Is(err, errReplaced) {
			return nil, refusal(err, 0)
		}
		for _, local := range locals {
			found = append(found, in.assign(local, p.options.NextID))
		}
	}
	return found, nil
}
