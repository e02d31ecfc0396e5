package planner

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/dataflow/node"
	"agentkit/internal/suggest"
)

const (
	// minShown is the least that is shown of a result, and maxShown the most.
	minShown = 256
	maxShown = 32 << 10
	// maxStored is under the limit of an artifact.
	maxStored = 8<<20 - 4<<10
	// excerpt is how much a search shows on each side of a match.
	excerpt = 160
)

// pageSize is the most that the model is shown of one result at a time.
func (t *task) pageSize() int { return min(t.config.MaxPrompt/5, maxShown) }

// present returns what the model reads of an outcome, and keeps the whole for read_output.
func (t *task) present(ctx context.Context, o outcome, most int) string {
	if o.step == "" {
		return o.text(most)
	}
	kept := output{text: o.body}
	if cost(o.body) > most {
		kept.text = strings.Clone(prefix(o.body, most))
		var err error
		if kept.stored, err = node.Store(ctx, "text/plain", []byte(o.body[:min(len(o.body), maxStored)])); err != nil {
			o.advice = joinLines("The output is cut short, and the rest could not be kept.", o.advice)
		} else {
			t.offerOutputs()
			o.advice = joinLines(fmt.Sprintf("This is the start of %d bytes. Search or page the rest with read_output.", len(o.body)), o.advice)
		}
	}
	if t.steps.outputs == nil {
		t.steps.outputs = map[string]output{}
	}
	t.steps.outputs[o.step] = kept
	return o.text(most)
}

// offerOutputs adds the tool read_output, once there is something that only it can show.
func (t *task) offerOutputs() {
	const name = "read_output"
	if t.box.lookup(name) == nil {
		t.box.addOwn(ownTool(name, "Searches or pages the whole output of an earlier step.",
			`{"type":"object","properties":{"step":{"type":"string","description":"Its id"},"search":{"type":"string","description":"Text to look for"},`+
				`"page":{"type":"integer","description":"From 1"}},"required":["step"]}`, t.readOutput))
	}
}

func (t *task) readOutput(ctx context.Context, args map[string]any) outcome {
	id := textOf(args["step"])
	kept, ok := t.steps.outputs[id]
	if !ok {
		return mistake("there is no such step%s", suggest.Hint(id, t.steps.ids))
	}
	text := kept.text
	if kept.stored != nil {
		content, err := node.Load(ctx, kept.stored)
		if err != nil {
			return outcome{failed: true, head: "the output could not be loaded", body: err.Error()}
		}
		text = string(content)
	}
	head := "output of " + id
	if wanted := textOf(args["search"]); wanted != "" {
		found := search(text, wanted)
		head, text = fmt.Sprintf("%d matches in the %s", len(found), head), strings.Join(found, "\n")
	}
	pages := paginate(text, t.pageSize()-len("…")) // so page 2 skips nothing after a clipped result
	page, err := strconv.Atoi(textOf(args["page"]))
	if err != nil || page == 0 {
		page = 1
	} else if page < 1 || page > len(pages) {
		return mistake("the pages go from 1 to %d", len(pages))
	}
	return outcome{head: fmt.Sprintf("%s, page %d of %d", head, page, len(pages)), body: pages[page-1]}
}

// paginate returns one page at least. A page ends at a line's end, if there is one in its second half.
func paginate(text string, size int) (pages []string) {
	for {
		page := prefix(text, size)
		if len(page) == len(text) {
			return append(pages, page)
		}
		if end := strings.LastIndexByte(page, '\n'); end > len(page)/2 {
			page = page[:end+1]
		}
		pages, text = append(pages, page), text[len(page):]
	}
}

// search returns the text around each match, within its line. It ignores case.
func search(text, wanted string) (found []string) {
	wanted = lowerInPlace(wanted)
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		lower := lowerInPlace(line)
		for from := 0; ; {
			at := strings.Index(lower[from:], wanted)
			if at < 0 {
				break
			}
			at += from
			from = min(len(line), at+len(wanted)+excerpt)
			found = append(found, fmt.Sprintf("line %d: %s", number, strings.ToValidUTF8(line[max(0, at-excerpt):from], "")))
			// A match that the excerpt cuts through is shown whole by the next.
			from = max(at+len(wanted), from-len(wanted)+1)
		}
	}
	return found
}

// lowerInPlace keeps every offset, by leaving alone the few letters whose lower case has another length.
func lowerInPlace(text string) string {
	lower := []byte(text)
	for i, r := range text {
		if l := unicode.ToLower(r); l != r && utf8.RuneLen(l) == utf8.RuneLen(r) {
			utf8.EncodeRune(lower[i:], l)
		}
	}
	return string(lower)
}
