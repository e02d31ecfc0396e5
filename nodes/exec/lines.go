package exec

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"agentkit/dataflow/node"
	"agentkit/internal/pipe"
	"agentkit/internal/suggest"
)

const (
	maxLine = 64 << 20
	// maxQuoted is how much of a bad line an error shows.
	maxQuoted = 120
)

type inputLine struct {
	Input    string            `json:"input"`
	Value    node.Value        `json:"value"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

type outputLine struct {
	Output   string            `json:"output"`
	Value    json.RawMessage   `json:"value"`
	Metadata map[string]string `json:"metadata"`
}

// feed hands one message to the program, unless newer ones overtake it first.
func feed(ctx context.Context, stdin *pipe.Writer, in *node.In[node.Value], v node.Value) error {
	line, err := encode(inputLine{Input: in.Name(), Value: v, Metadata: in.Message().Metadata})
	if err != nil {
		in.Drop()
		return fmt.Errorf("input %q: %w", in.Name(), err)
	}
	taken, err := stdin.Hand(ctx, line, in.Overtaken())
	if !taken {
		in.Drop()
	}
	return err
}

func encode(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return line.Bytes(), err
}

// printer deals with what the program prints.
type printer struct {
	outputs map[string]*node.Out[node.Value]
	// calls is nil for a node with no actions.
	calls *caller
	// skipping is set within a line that is over the limit.
	skipping bool
}

// handle logs a bad line and goes on. It fails only if the node cannot send.
func (p *printer) handle(ctx context.Context, line []byte, cut bool) error {
	if cut || p.skipping {
		if !p.skipping {
			node.Log(ctx).Error(fmt.Sprintf("skipped a printed line that is over the limit of %d MiB", maxLine>>20))
		}
		p.skipping = cut
		return nil
	}
	message, err := parse(line)
	out := p.outputs[message.Output]
	switch {
	case errors.Is(err, errPlain) && p.calls != nil && p.calls.take(ctx, line):
		return nil
	case errors.Is(err, errPlain):
		_, _ = fmt.Printf("%s\n", line) // it goes to the log, if there still is one
		return nil
	case err != nil && p.calls != nil && bytes.Contains(line, []byte(`"reply"`)):
		err = fmt.Errorf(`skipped the line %s: %w; print {"reply":ID,"result":VALUE} on one line`, quote(line), err)
	case err != nil:
		err = fmt.Errorf(`skipped the line %s: %w; print {"output":NAME,"value":VALUE} on one line`, quote(line), err)
	case out == nil:
		err = fmt.Errorf("skipped a line for output %q, which is not listed under outputs%s",
			message.Output, suggest.Hint(message.Output, slices.Sorted(maps.Keys(p.outputs))))
	default:
		var v node.Value
		if err = v.UnmarshalJSON(message.Value); err == nil {
			err = out.SendWith(ctx, v, message.Metadata)
		}
	}
	if err != nil && ctx.Err() == nil {
		node.Log(ctx).Error(err.Error())
	}
	return context.Cause(ctx)
}

// errPlain marks a line that is not meant for an output.
var errPlain = errors.New("a plain line")

func parse(line []byte) (outputLine, error) {
	line = trim(line)
	var message outputLine
	if !bytes.HasPrefix(line, []byte("{")) {
		return message, errPlain
	}
	err := json.Unmarshal(line, &message)
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && mistyped == nil:
		return message, err
	case message.Output == "" && (mistyped == nil || mistyped.Field != "output"):
		return message, errPlain
	case message.Output == "":
		return message, errors.New(`its "output" is not a string`)
	case mistyped != nil:
		return message, errors.New(`its "metadata" is not an object of strings`)
	case message.Value == nil:
		return message, errors.New(`it has no "value"`)
	case !utf8.Valid(line):
		return message, errors.New("it is not UTF-8")
	}
	return message, nil
}

func trim(line []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))) }

func quote(line []byte) string {
	if len(line) > maxQuoted {
		return "`" + strings.ToValidUTF8(string(line[:maxQuoted]), "") + "…`"
	}
	return "`" + string(line) + "`"
}
