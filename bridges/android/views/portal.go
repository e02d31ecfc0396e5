package views

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentkit/bridges/uitree"
)

// maxWrappings is how deep a tree may lie in envelopes and strings. The Portal needs 3.
const maxWrappings = 6

// Portal is a tree from the Droidrun Portal. What its reply does not tell is zero.
type Portal struct {
	// Roots has one view for each window, from the lowest.
	Roots             []*View
	Package, Activity string
	// Stale says that the Portal could not read the screen, and gave the tree that it read Age ago.
	Stale         bool
	Age           time.Duration
	Width, Height int
}

// ParsePortal reads a reply to state_full, state, a11y_tree_full or a11y_tree, from any build,
// as HTTP or `content query` gives it, or with its envelope taken off.
func ParsePortal(data []byte) (Portal, error) {
	data, err := decode(data)
	if err != nil {
		return Portal{}, err
	}
	start := portalStart(data)
	if start < 0 {
		return Portal{}, fmt.Errorf("the Portal gave no JSON, but %s: check that it is installed, and its accessibility service on", excerpt(data))
	}
	var r portalReader
	if err := r.value(jsonAt{data, start, data[start:]}, 0); err != nil {
		return Portal{}, err
	}
	if len(r.Roots) == 0 {
		return Portal{}, ErrNoRoot
	}
	return r.Portal, nil
}

const rowPrefix = "Row: 0 result="

// portalStart returns where the JSON starts, or -1.
func portalStart(data []byte) int {
	if text := bytes.TrimLeft(data, " \t\r\n"); len(text) > 0 && (text[0] == '{' || text[0] == '[' || text[0] == '"') {
		return len(data) - len(text)
	}
	if row := bytes.Index(data, []byte(rowPrefix)); row >= 0 {
		return len(data) - len(bytes.TrimLeft(data[row+len(rowPrefix):], " \t\r\n"))
	}
	return -1
}

// jsonAt is a JSON value, and its place in a file.
type jsonAt struct {
	file   []byte
	offset int
	text   []byte
}

func (j jsonAt) errorf(format string, args ...any) error {
	return uitree.ErrorAt(j.file, j.offset, format, args...)
}

func (j jsonAt) part(text []byte) jsonAt {
	return jsonAt{j.file, j.offset + max(bytes.Index(j.text, text), 0), text}
}

func (j jsonAt) decode(into any) error {
	err := json.Unmarshal(j.text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:], "a view")
		kind, _, _ := strings.Cut(wrong.Value, " ")
		return uitree.ErrorAt(j.file, j.offset+int(wrong.Offset)-1, "%s cannot hold this %s", strings.ToLower(field[:1])+field[1:], kind)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if strings.HasPrefix(syntax.Error(), "unexpected end") {
			return uitree.ErrorAt(j.file, j.offset+len(bytes.TrimRight(j.text, " \t\r\n")), "the JSON is cut short")
		}
		return uitree.ErrorAt(j.file, j.offset+int(syntax.Offset)-1, "not JSON: %v", err)
	}
	return err
}

// portalObject has the keys of an envelope and of a state, and one by which to know a view.
type portalObject struct {
	Status                string
	Error                 any
	Result, Data, Message json.RawMessage

	Tree  json.RawMessage `json:"a11y_tree"`
	Phone struct {
		PackageName, ActivityName string
	} `json:"phone_state"`
	Device struct {
		Screen struct{ Width, Height int } `json:"screen_bounds"`
	} `json:"device_context"`
	Degraded      bool
	SnapshotAgeMs int64

	ClassName *string
}

type portalReader struct {
	Portal
	count int
}

func (r *portalReader) value(j jsonAt, wrappings int) error {
	switch {
	case wrappings > maxWrappings:
		return j.errorf("the tree is wrapped more than %d times", maxWrappings)
	case bytes.HasPrefix(j.text, []byte("{")):
		return r.object(j, wrappings)
	case bytes.HasPrefix(j.text, []byte("[")):
		var nodes []portalNode
		if err := j.decode(&nodes); err != nil {
			return err
		}
		return r.windows(j, nodes)
	}
	var text string
	if bytes.HasPrefix(j.text, []byte(`"`)) {
		if err := j.decode(&text); err != nil {
			return err
		}
	}
	inner := bytes.TrimSpace([]byte(text))
	if !bytes.HasPrefix(inner, []byte("{")) && !bytes.HasPrefix(inner, []byte("[")) {
		return j.errorf(noTree)
	}
	if err := r.value(jsonAt{inner, 0, inner}, wrappings+1); err != nil {
		return j.errorf("in this string, %w", err)
	}
	return nil
}

const noTree = "this holds no tree: expected the Portal's reply to state_full"

func (r *portalReader) object(j jsonAt, wrappings int) error {
	var o portalObject
	if err := j.decode(&o); err != nil {
		return err
	}
	if o.Status == "error" {
		message, _ := o.Error.(string)
		if message == "" {
			_ = json.Unmarshal(o.Message, &message) // The first builds put it there.
		}
		return portalFailure(message)
	}
	r.Package, r.Activity = cmp.Or(o.Phone.PackageName, r.Package), cmp.Or(o.Phone.ActivityName, r.Activity)
	r.Width, r.Height = max(o.Device.Screen.Width, r.Width), max(o.Device.Screen.Height, r.Height)
	r.Stale = r.Stale || o.Degraded
	r.Age = max(r.Age, time.Duration(min(o.SnapshotAgeMs, 1<<40))*time.Millisecond)
	if o.ClassName != nil {
		nodes := make([]portalNode, 1)
		if err := j.decode(&nodes[0]); err != nil {
			return err
		}
		return r.windows(j, nodes)
	}
	for _, inner := range [...]json.RawMessage{o.Tree, o.Result, o.Data, o.Message} {
		if inner != nil && string(inner) != "null" {
			return r.value(j.part(inner), wrappings+1)
		}
	}
	return j.errorf(noTree)
}

func portalFailure(message string) error {
	if strings.Contains(strings.ToLower(message), "no active window") {
		return fmt.Errorf("the Portal answered %s: %w", excerpt([]byte(message)), ErrNoRoot)
	}
	return fmt.Errorf("the Portal answered with the error %s: check that its accessibility service is on", excerpt([]byte(message)))
}
