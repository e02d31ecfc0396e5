package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func oneButton(s *simulator) *part { return page(s.reports("go", el("button", "Go"))) }

// failing makes the nth call of a method fail, counting from 1.
func (r *rig) failing(method string, nth int, fail func(context.Context) error) {
	r.change(func() {
		r.fault = func(ctx context.Context, called string) error {
			if called == method {
				if nth--; nth == 0 {
					return fail(ctx)
				}
			}
			return nil
		}
	})
}

func with(err error) func(context.Context) error { return func(context.Context) error { return err } }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAClickThatWorksAtOnceLooksTwiceAndWatchesNothing(t *testing.T) {
	r := start(t, oneButton)
	r.do("click", object{"target": named("Go")})
	if got, want := r.called(), []string{"Look", "Aim", "Click", "Settle", "Look"}; !slices.Equal(got, want) {
		t.Errorf("called %v, want %v", got, want)
	}
}

func TestAGesturesRefusalIsRetriedOrClassed(t *testing.T) {
	for cause, class := range map[uitree.Cause]node.Class{
		uitree.NotFound: 0, uitree.Unready: 0, uitree.Obscured: 0, uitree.Stale: 0,
		uitree.Ambiguous: node.Perception, uitree.Malformed: node.Invalid, uitree.Forbidden: node.Denied,
		uitree.Declined: node.Business, uitree.Unavailable: node.Transient,
	} {
		r := start(t, oneButton)
		r.failing("Click", 1, with(uitree.Refuse(cause, "no")))
		if class == 0 {
			r.do("click", object{"target": named("Go")})
			r.saw("go")
		} else {
			r.fails(class, "click", object{"target": named("Go")})
			r.saw()
		}
	}
}

func TestOnlyTheGesturesOwnErrorIsUnknown(t *testing.T) {
	for method, class := range map[string]node.Class{"Look": node.Transient, "Aim": node.Transient, "Click": node.Unknown} {
		r := start(t, oneButton)
		r.failing(method, 1, with(errors.New("the pipe broke")))
		r.fails(class, "click", object{"target": named("Go")}, "the pipe broke")
	}
}

func TestAGestureIsReportedWhateverFailsAfterIt(t *testing.T) {
	for name, fault := range map[string]struct {
		method string
		nth    int
		fail   func(context.Context) error
	}{
		"settle fails": {"Settle", 1, with(uitree.Refuse(uitree.Unavailable, "crashed"))},
		"look fails":   {"Look", 2, with(uitree.Refuse(uitree.Unavailable, "crashed"))},
		"settle hangs": {"Settle", 1, hang},
		"look hangs":   {"Look", 2, hang},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, oneButton)
			r.node.CallTimeout = 3 * time.Second
			r.failing(fault.method, fault.nth, fault.fail)
			result := r.do("click", object{"target": named("Go")})
			if result["truncated"] != true || !strings.Contains(fmt.Sprint(result["notes"]), "was carried out") {
				t.Errorf("got %v", result)
			}
			r.saw("go")
		})
	}
}

func TestAWaitEndsBeforeTheCallDoes(t *testing.T) {
	t.Parallel()
	r := start(t, func(*simulator) *part { return page(el("button", "Go", el("label", "Start")).is(uitree.Disabled)) })
	r.node.CallTimeout = 2 * time.Second
	r.fails(node.Perception, "click", object{"target": object{"text": "Start"}, "timeout": "1h"}, "disabled", "the call's own timeout")
}

func TestALocatorIsResolvedAgainForEachTry(t *testing.T) {
	r := start(t, func(*simulator) *part { return page(el("button", "Go").is(uitree.Disabled)) })
	r.failing("Look", 3, func(context.Context) error {
		r.root.parts = oneButton(r.simulator).parts
		return nil
	})
	r.do("click", object{"target": named("Go")})
	r.saw("go")
}

func TestBackWorksOnAScreenThatCannotBeSeen(t *testing.T) {
	r := start(t, func(s *simulator) *part { s.history = []*part{oneButton(s)}; return page() })
	r.failing("Look", 1, with(uitree.Refuse(uitree.Unavailable, "an error page")))
	if result := r.do("back", nil); !strings.Contains(result["changes"].(string), "Go") {
		t.Errorf("got %v", result)
	}
	r.fails(node.Business, "back", nil, "no earlier screen")
}

func TestAScreenThatCannotBeSeenShowsNothingGone(t *testing.T) {
	r := start(t, oneButton)
	r.change(func() {
		r.fault = func(context.Context, string) error { return uitree.Refuse(uitree.Unavailable, "an error page") }
	})
	r.fails(node.Transient, "wait", object{"target": named("Go"), "gone": true, "timeout": "50ms"}, "an error page")
	r.fails(node.Transient, "find", object{"target": named("Go")}, "an error page")
}

func TestPressReportsAMovedFocus(t *testing.T) {
	if result := start(t, oneButton).do("press", object{"key": "Tab"}); !strings.Contains(result["changes"].(string), `Focus: button "Go"`) {
		t.Errorf("got %v", result)
	}
}

func TestScrollWithoutATargetMovesTheAreaThatScrolls(t *testing.T) {
	r := start(t, conformanceApp)
	if result := r.do("scroll", object{"direction": "down"}); result["changed"] != true || result["element"].(object)["name"] != "Rows" {
		t.Errorf("got %v", result)
	}
	if result := r.do("scroll", object{"direction": "left"}); !strings.Contains(fmt.Sprint(result["notes"]), "nothing here scrolls left") {
		t.Errorf("got %v", result)
	}
	r.fails(node.Invalid, "scroll", nil, "direction")
	r.fails(node.Invalid, "drag", object{"target": object{"x": 1, "y": 1}, "to": named("Row 50")}, "scroll first")
}

func TestCutTextIsMarked(t *testing.T) {
	r := start(t, func(*simulator) *part { return page(el("code", strings.Repeat("字", maxReadText))) })
	for _, action := range []string{"find", "read"} {
		if result := r.do(action, object{"target": object{"role": "code"}}); result["truncated"] != true {
			t.Errorf("%s does not say that it is truncated", action)
		}
	}
}
