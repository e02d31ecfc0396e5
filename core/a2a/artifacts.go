package a2a

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/evidence"
	"agentkit/core/task"
)

// With the largest result, these keep a task within the 4 MiB that the JavaScript client takes in one event.
const (
	maxImages     = 4
	maxImageBytes = 2 << 20
)

func imageTypes() []string { return []string{"image/png", "image/jpeg"} }

// artifacts keeps apart what a model said, what a skill gave, and what the journal shows.
func (v view) artifacts(ctx context.Context, t task.Task) (all []*a2a.Artifact) {
	add := func(name, description string, parts ...*a2a.Part) {
		if len(parts) > 0 {
			all = append(all, &a2a.Artifact{ID: a2a.ArtifactID(name), Name: name, Description: description, Parts: parts})
		}
	}
	if t.Answer != "" {
		add("answer", "A model's own words. They are not evidence.", textPart(t.Answer))
	}
	if t.ResultCut {
		add("result", "What the work ended with.", textPart(fmt.Sprintf("The result is too large to send. The owner can read the run with `agentkit runs show %s`.", t.ID)))
	} else if len(t.Result) > 0 && string(t.Result) != "null" {
		add("result", "What the work ended with.", dataPart(t.Result))
	}
	if t.Evidence == nil && !t.State.Ended() {
		return all
	}
	found := cmp.Or(t.Evidence, &evidence.Evidence{Calls: []evidence.Call{}}) // there is none if no run began
	add("evidence", "The calls that were made, from the journal.", textPart(found.String()), dataPart(found))
	if t.State.Ended() {
		add("images", "The last images that calls made. The evidence names all of them.", v.images(ctx, found.Calls)...)
	}
	return all
}

// images returns the latest that fit, each once, in the order in which they were made.
func (v view) images(ctx context.Context, calls []evidence.Call) (parts []*a2a.Part) {
	room, seen := int64(maxImageBytes), map[string]bool{}
	for _, call := range slices.Backward(calls) {
		for _, file := range slices.Backward(call.Artifacts) {
			if len(parts) == maxImages || file.Size > room || seen[file.SHA256] || !v.takes(file.Mime) {
				continue
			}
			data, err := v.guest.Artifact(ctx, call.ID, file.SHA256)
			if err != nil {
				continue // it was pruned, and the evidence still names it
			}
			room, seen[file.SHA256] = room-file.Size, true
			parts = append(parts, &a2a.Part{
				Content: a2a.Raw(data), MediaType: file.Mime, Filename: fmt.Sprintf("%.12s.%s", file.SHA256, path.Base(file.Mime)),
				Metadata: object{"call": call.ID, "sha256": file.SHA256},
			})
		}
	}
	slices.Reverse(parts)
	return parts
}

func (v view) takes(mediaType string) bool {
	return slices.Contains(imageTypes(), mediaType) && (len(v.accepted) == 0 || slices.ContainsFunc(v.accepted, func(mode string) bool {
		return strings.EqualFold(mode, mediaType) || mode == "image/*" || mode == "*/*"
	}))
}
