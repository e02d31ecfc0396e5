package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentkit/bridges/llm"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxDenials ends a task that keeps asking for what it may not do.
	maxDenials = 3
	// maxRepeatedParams bounds the schema that is shown again after a call that did not fit it.
	maxRepeatedParams = 512
	// maxPicture leaves room for base64 within the 5 MB that providers take.
	maxPicture = 3 << 20
)

// perform calls a tool's action through the gate.
func (t *task) perform(ctx context.Context, tool *tool, args map[string]any) outcome {
	t.tidy(tool, args)
	if tool.skill != "" {
		args = map[string]any{"skill": tool.skill, "inputs": args}
	}
	call := tool.action + encode(args)
	if slices.Contains(t.steps.denied, call) {
		return t.deny(call, mistake("not sent: this call was denied before"), fmt.Errorf("%s was denied", tool.Name))
	}
	id := t.steps.name(tool.Name)
	// A change is left to finish, since cutting it short would leave its outcome unknown.
	timed, cancel := ctx, context.CancelFunc(func() {})
	if !tool.changes {
		timed, cancel = context.WithDeadline(ctx, t.deadline)
	}
	defer cancel()
	value, err := node.Call[node.Value](node.WithStep(timed, id), tool.action, args)
	if err != nil {
		return t.failure(tool, id, call, err)
	}
	text, _ := value.MarshalJSON() // it came as JSON
	result, _ := decode(text)
	t.steps.succeeded = append(t.steps.succeeded, id)

	o := outcome{step: id, head: "step " + id + ": ok", whole: string(text), effect: effectOf(tool, result)}
	if tool.screen != "" {
		declutter(result)
	}
	o.body = render(result)
	if t.config.Screenshots {
		o.picture, o.advice = pictureIn(ctx, text)
	}
	o.advice = joinLines(o.advice, t.box.noticeCanvas(tool.screen, o.body))
	return o
}

func (t *task) failure(tool *tool, id, call string, err error) outcome {
	class := node.ClassOf(err)
	o := outcome{step: id, failed: true, head: fmt.Sprintf("step %s: failed (%v)", id, class), body: err.Error()}
	o.advice = t.box.noticeCanvas(tool.screen, o.body)
	switch {
	case class == node.Unknown && !tool.repeatable:
		o.stop = node.Errorf(node.Unknown, "stopped, since it is not known whether %s took effect: %v", tool.Name, err)
	case class == node.Denied:
		return t.deny(call, o, err)
	case class == node.Invalid && len(tool.Params) <= maxRepeatedParams:
		o.advice = "Call it with arguments that fit this schema: " + string(tool.Params)
	}
	return o
}

func (t *task) deny(call string, o outcome, why error) outcome {
	o.advice = "This is not allowed. Do not try it again, or in another way. If the goal needs it, call give_up."
	if t.steps.denied = append(t.steps.denied, call); len(t.steps.denied) == maxDenials {
		o.stop = node.Errorf(node.Denied, "stopped after %d denied calls: %v", maxDenials, why)
	}
	return o
}

// tidy undoes slips in a call whose meaning is beyond doubt.
func (t *task) tidy(tool *tool, args map[string]any) {
	for _, key := range tool.targets {
		written := unquote(args[key])
		if ref, ok := written.(string); ok && isRef(ref) {
			written = map[string]any{"ref": ref}
		}
		target, ok := written.(map[string]any)
		if !ok {
			continue
		}
		dropEmpty(target)
		if ref, ok := target["ref"].(string); ok {
			target["ref"] = strings.Trim(ref, "[]")
			if len(target) > 1 && t.steps.describes(target) {
				target = map[string]any{"ref": target["ref"]}
			}
		}
		if args[key] = target; len(target) == 0 {
			delete(args, key)
		}
	}
}

func isRef(text string) bool {
	_, err := uitree.ParseRef(text)
	return err == nil
}

// pictureIn loads the artifact in a result's field "image", or says why it cannot be shown.
func pictureIn(ctx context.Context, result []byte) (_ *llm.Image, why string) {
	var fields struct {
		Image struct {
			SHA256, MIME string
			Size         int64
		}
	}
	if json.Unmarshal(result, &fields) != nil || !strings.HasPrefix(fields.Image.MIME, "image/") {
		return nil, ""
	}
	image := fields.Image
	data, err := node.Load(ctx, &pb.Artifact{Sha256: image.SHA256, Mime: image.MIME, Size: image.Size})
	if err != nil {
		return nil, "The picture could not be loaded."
	} else if len(data) > maxPicture {
		return nil, "The picture is too large to show."
	}
	return &llm.Image{MIME: image.MIME, Data: data}, ""
}
