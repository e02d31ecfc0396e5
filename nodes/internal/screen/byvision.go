package screen

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"slices"

	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

const (
	defaultVision = "ai"
	// maxReason bounds a model's words in an error.
	maxReason = 400
)

// located is part of the result of an ai node's locate.
type located struct {
	Found   bool    `json:"found"`
	Outcome string  `json:"outcome"`
	Reason  string  `json:"reason"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	Bounds  bounds  `json:"bounds"`
	Text    string  `json:"text"`
}

// consult is the tier "vision". With a weak reading from OCR, the model can only confirm that.
func (g *gaze) consult(ctx context.Context, f *frame, scopes []*uitree.Node, weak []*sighting) finding {
	action, area := cmp.Or(g.eye.actor.vision, defaultVision)+".locate", f.pixels.Rect
	if scopes != nil {
		area = picture.Pixels(scopes[0].Bounds, area)
	}
	switch {
	case f.tree == nil || g.eye.unread != nil:
		return unable("not asked, since without the tree a password cannot be blanked")
	case g.locator.Nth != nil:
		return unable("not asked, since a model is not trusted to count for nth")
	case len(scopes) > 1:
		return unable("not asked, since %d elements fit %s", len(scopes), g.locator.Within)
	case area.Empty():
		return unable("not asked, since %s is out of view", f.tree.Describe(scopes[0].ID))
	}
	answer, err := locateIn(ctx, action, f.pixels.SubImage(area), g.description())
	switch {
	case err != nil && ctx.Err() != nil:
		return unable("%s %s", action, outOfTime)
	case err != nil:
		failed := unable("%s failed: %v", action, err)
		if node.ClassOf(err) == node.Transient {
			failed.cause = uitree.Unavailable
		}
		return failed
	case !answer.Found && answer.Outcome == "missing":
		return missing("%s does not see it: %q", action, clip(answer.Reason, maxReason))
	case !answer.Found:
		return doubtful("%s is not sure of one place: %q", action, clip(answer.Reason, maxReason))
	}
	b := answer.Bounds
	at := uitree.Point{X: math.Round(answer.X) + float64(area.Min.X), Y: math.Round(answer.Y) + float64(area.Min.Y)}
	box := picture.Pixels(uitree.Rect{X0: b.X, Y0: b.Y, X1: b.X + b.Width, Y1: b.Y + b.Height}, area.Sub(area.Min)).Add(area.Min)
	if !image.Pt(int(at.X), int(at.Y)).In(box.Inset(-1)) {
		return doubtful("%s gave a point outside the box that it gave", action)
	}
	s := sighted(byVision, f, oneLine(answer.Text), box)
	s.at, s.locator = at, g.locator
	if objection := g.object(ctx, s, scopes, weak); objection != "" {
		return doubtful("%s points at %s, %s", action, s, objection)
	}
	s.mark = digestOf(f.pixels, s.row())
	return finding{sure: []*sighting{s}}
}

func locateIn(ctx context.Context, action string, img image.Image, description string) (located, error) {
	encoded, err := picture.Encode(img)
	if err != nil {
		return located{}, err
	}
	artifact, err := node.Store(ctx, encoded.MIME, encoded.Data)
	if err != nil {
		return located{}, err
	}
	value, err := node.Call[node.Value](ctx, action, map[string]any{"image": artifact, "description": description})
	if err != nil {
		return located{}, err
	}
	var answer located
	text, _ := value.MarshalJSON() // it came as JSON
	err = json.Unmarshal(text, &answer)
	return answer, err
}

// description puts the locator into words.
func (g *gaze) description() string {
	l := g.locator
	text := "the " + cmp.Or(l.Role, "element")
	for _, part := range [...][2]string{
		{"labelled or described as", l.Name}, {"with exactly the text", l.Text}, {"with text that contains", l.Contains}, {"with text that fits the regular expression", l.Regex},
	} {
		if part[1] != "" {
			text += fmt.Sprintf(" %s %q", part[0], part[1])
		}
	}
	return text
}

// object says what speaks against a model's answer, or "".
func (g *gaze) object(ctx context.Context, s *sighting, scopes []*uitree.Node, weak []*sighting) string {
	tree, wanted := s.frame.tree, g.locator
	if err := g.eye.actor.place(ctx, s.frame, s); err != nil {
		return fmt.Sprintf("which is out of reach (%v)", err)
	}
	if weak == nil {
		wanted.Name = "" // it may describe an icon
	}
	widget := closest(tree, tree.Node(s.host), isWidget)
	switch {
	case weak != nil && !s.box.Overlaps(weak[0].box):
		return "which is not where OCR read it"
	case !fits(s.text, wanted):
		return "which is not the text that was asked for"
	case !s.within(tree, scopes):
		return fmt.Sprintf("which is not within %s", wanted.Within)
	case s.owner != nil && !g.skipsTree():
		return fmt.Sprintf("which is the tree's %s, and does not fit", mention(tree, s.owner))
	case widget != nil && wanted.Role != "" && !hasRole(tree, widget, wanted.Role):
		return fmt.Sprintf("which is the tree's %s, and no %s", mention(tree, widget), wanted.Role)
	}
	return ""
}

func hasRole(tree *uitree.Tree, n *uitree.Node, role string) bool {
	found, _ := tree.Find(uitree.Locator{Role: role}, nil) // the role was checked
	return slices.Contains(found, n)
}

func digestOf(pixels *image.RGBA, box image.Rectangle) string {
	digest := sha256.New()
	for y := box.Min.Y; y < box.Max.Y; y++ {
		digest.Write(pixels.Pix[pixels.PixOffset(box.Min.X, y):][:4*box.Dx()])
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:4])
}
