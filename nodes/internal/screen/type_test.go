package screen

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func masked(role uitree.Role, shows string) func(*simulator) *part {
	return func(*simulator) *part {
		return page(el(role, "F").with(func(p *part) { p.accept = func(string) string { return shows } }))
	}
}

func TestTypeAllowsForAMaskAndNoMore(t *testing.T) {
	for _, c := range []struct {
		role         uitree.Role
		typed, shows string
		fits         bool
	}{
		{"textInput", "5550100", "(555) 01-00", true},
		{"textInput", "ab12", "AB 12", true},
		{"textInput", "", "__/__", true},
		{"multilineTextInput", "a\r\nb", "a\nb", true},
		{"slider", "50.0", "50", true},
		{"numberInput", "1.5", "15", false},
		{"textInput", "hello", "hhello", false},
		{"textInput", "🙂", "", false},
		{"textInput", "", "left", false},
	} {
		r, params := start(t, masked(c.role, c.shows)), object{"target": named("F"), "text": c.typed}
		if !c.fits {
			r.fails(node.Business, "type", params, fmt.Sprintf("holds %q", c.shows))
		} else if got := r.do("type", params)["value"]; got != c.shows {
			t.Errorf("the value is %q, want %q", got, c.shows)
		}
	}
}

func TestAPasswordThatDiffersIsNotShown(t *testing.T) {
	message := start(t, masked("passwordInput", "hunt")).fails(node.Business, "type", object{"target": named("F"), "text": "hunter"})
	if strings.Contains(message, "hunt") || strings.ContainsAny(message, "46") {
		t.Errorf("got %s", message)
	}
}

func TestTypeFindsTheFieldThatATargetStandsFor(t *testing.T) {
	r := start(t, func(*simulator) *part {
		return page(el("group", "One", el("textInput", "A")), el("group", "Two", el("label", "B"), el("textInput", "B"), el("textInput", "C")))
	})
	for want, target := range map[string]object{"A": named("One"), "B": {"role": "text", "name": "B"}} {
		if got := r.do("type", object{"target": target, "text": "x"})["element"].(object); got["name"] != want || got["role"] != "textbox" {
			t.Errorf("%v typed into %v", target, got)
		}
	}
	r.fails(node.Perception, "type", object{"target": named("Two"), "text": "x"}, "2 fields", `"C"`)
	r.fails(node.Invalid, "type", object{"target": named("A"), "text": "a\tb"}, "control character")
	r.fails(node.Invalid, "type", object{"target": named("A"), "text": strings.Repeat("a", maxTyped+1)}, "limit")
}

func TestTypeReadsBackAFieldThatThenGoes(t *testing.T) {
	r := start(t, masked("textInput", "1234"))
	r.failing("Settle", 1, func(context.Context) error { r.root = page(); return nil })
	if result := r.do("type", object{"target": named("F"), "text": "1234"}); result["value"] != "1234" || result["truncated"] != false {
		t.Errorf("got %v", result)
	}
}

func TestTypeSaysWhenItCouldNotReadBack(t *testing.T) {
	r := start(t, masked("textInput", "x"))
	r.failing("Held", 1, func(context.Context) error { r.root = page(); return errors.New("gone") })
	if result := r.do("type", object{"target": named("F"), "text": "x"}); result["truncated"] != true {
		t.Errorf("got %v", result)
	}
}
