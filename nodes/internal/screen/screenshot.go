package screen

import (
	"context"
	"fmt"

	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
	pb "agentkit/proto/agentkit/v1"
)

const (
	maxMarks    = 200
	maxMarkName = 80
)

type screenshotParams struct {
	Marks bool `json:"marks" doc:"Draw a box with its ref around each control in view"`
}

type screenshotResult struct {
	Image  *pb.Artifact `json:"image"`
	Width  int          `json:"width"`
	Height int          `json:"height"`
	Marks  []mark       `json:"marks,omitempty" doc:"What is marked"`
	Notes  []string     `json:"notes,omitempty" doc:"What was blanked, and what could not be checked or marked"`
}

type mark struct {
	Ref  string `json:"ref"`
	Role string `json:"role"`
	Name string `json:"name"`
}

func (a *Actor) screenshot(ctx context.Context, p screenshotParams) (result screenshotResult, err error) {
	taking, cancel := inTime(ctx)
	defer cancel()
	v, err := a.view(taking, nil)
	if err == nil && p.Marks {
		result.Marks, err = v.mark()
	}
	if err != nil {
		return screenshotResult{}, Classify(refusal(err))
	}
	result.Width, result.Height, result.Notes = v.frame.Dx(), v.frame.Dy(), v.notes
	result.Image, err = v.store(ctx)
	return result, err
}

// mark draws the refs of the controls that stood still while the picture was taken.
func (v *view) mark() (marked []mark, err error) {
	if v.tree == nil {
		v.note("nothing is marked, since there is no tree")
		return nil, nil
	}
	var boxes []picture.Mark
	var nodes []*uitree.Node
	controls := 0
	for n := range v.tree.All() {
		box := picture.Pixels(n.Bounds, v.frame)
		if box.Empty() || n.Actions&(uitree.Click|uitree.SetValue) == 0 || n.State&(uitree.Disabled|uitree.Covered|uitree.Offscreen) != 0 {
			continue
		}
		controls++
		if was := v.before.Node(n.ID); was != nil && was.Bounds == n.Bounds && len(nodes) < maxMarks {
			boxes, nodes = append(boxes, picture.Mark{Box: box, Tag: n.ID.Ref()}), append(nodes, n)
		}
	}
	if nodes != nil {
		img, err := v.image()
		if err != nil {
			return nil, fmt.Errorf("drawing the marks: %w", err)
		}
		v.altered = true
		for i, tag := range picture.DrawMarks(img, boxes) {
			if n := nodes[i]; !tag.Empty() {
				marked = append(marked, mark{n.ID.Ref(), n.Role.Plain(), clip(n.Name, maxMarkName)})
			}
		}
	}
	if left := controls - len(marked); left > 0 {
		v.note("%d of %d controls are not marked: they were moving, had no room for a tag, or came after the first %d", left, controls, maxMarks)
	}
	return marked, nil
}
