package screen

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func endlessFeed(*simulator) *part {
	return page(el("list", "Feed", el("label", "Post")).with(func(p *part) { p.Scroll = &uitree.Scroll{MaxY: 1e9, Unmeasured: true} }))
}

func TestScrollingAnEndlessAreaIsBounded(t *testing.T) {
	r := start(t, endlessFeed)
	r.fails(node.Perception, "scroll", object{"target": named("The end")}, "stopped before the end", "at most 60")
	if notes := fmt.Sprint(r.do("scroll", object{"direction": "down", "pages": 1000})["notes"]); !strings.Contains(notes, "stopped after 60 pages") {
		t.Errorf("the notes are %s", notes)
	}
	if scrolls := slices.DeleteFunc(r.called(), func(method string) bool { return method != "Scroll" }); len(scrolls) != 2*maxSteps {
		t.Errorf("it scrolled %d times", len(scrolls))
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	if slow := (&walk{steps: 1, slowest: time.Hour}); slow.spent(ctx) == "" {
		t.Error("a step is begun that cannot end in time")
	}
}

func TestAScreenLostAfterScrollingIsUnknown(t *testing.T) {
	r := start(t, endlessFeed)
	r.change(func() {
		r.fault = func(_ context.Context, method string) error {
			if method == "Look" && slices.Contains(r.calls, "Scroll") {
				return uitree.Refuse(uitree.Unavailable, "it is gone")
			}
			return nil
		}
	})
	r.fails(node.Unknown, "scroll", object{"direction": "down", "pages": 2}, "had been scrolled")
}
