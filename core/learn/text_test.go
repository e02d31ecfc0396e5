package learn_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agentkit/core/learn"
	"agentkit/internal/schema"
	"agentkit/internal/template"
	"agentkit/internal/yamlfile"
)

var awkward = []string{
	"{{", "}}", "{", "${HOME}", "$", "$${", "{{secret.X}}", "{{1+1}}", "\n", "\r", "\t", "\x00", "\x1b[2J", "\x7f", "\u0085", "\u2028", "\u202e", "\ufeff", "\u00a0",
	`"`, "'", `\`, ": ", " #", "- ", "---", "&a", "*a", "!!str", "<<", "|", ">", "?", ",", "[", "]", "%", "@", "`", "null", "on", "~", "007", "1e3", "31.5", "你好", "😀", " ", "word", "“",
}

// staysText learns a task in which the goal, a page and a model each say what they like.
func staysText(t rapid.TB, goal, page, typed string) {
	field := fill("f", "Note", "<"+typed+page+">")
	field = with(field, "locator", map[string]any{"name": "N" + page}, "element")
	lesson := learn.Lesson{
		ID: "task", Goal: "Do " + goal + ` "` + typed + `"`,
		Steps:  steps(with(look("l", ""), "text", page), field, press("p", "Save"), open("o", "/"), fanOn("on")),
		Checks: []learn.Check{{Keys: map[string]any{"description": "D" + page, "condition": "on.state"}}},
	}
	lesson.Steps[3].Params["url"] = site + "/?q=" + typed
	text, _, err := learn.Write(lesson, known)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if strings.ContainsFunc(string(text), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Fatalf("the file has a character that does not print: %q", text)
	}
	doc, _ := yamlfile.Parse(text)
	root := doc.Value.(map[string]any)
	if got := fmt.Sprint(root["description"]); got != lesson.Goal {
		t.Fatalf("the description is %q:\n%s", got, text)
	}
	vars, types := map[string]any{"read_status": map[string]any{"text": page}}, map[string]*schema.Schema{"read_status": nil}
	inputs, _ := root["inputs"].(map[string]any)
	for name, input := range inputs {
		vars[name], types[name] = fmt.Sprint(input.(map[string]any)["default"]), nil
	}
	for _, entry := range root["workflow"].([]any) {
		params, _ := entry.(map[string]any)["params"].(map[string]any)
		if params["text"] == nil {
			continue
		}
		parsed, err := template.Parse(fmt.Sprint(params["text"]), types)
		if err != nil || parsed.Secrets() != nil {
			t.Fatalf("%v, or a secret:\n%s", err, text)
		}
		if got, err := parsed.Render(vars, template.Text); got != field.Params["text"] {
			t.Fatalf("it types %q (%v):\n%s", got, err, text)
		}
		return
	}
	t.Fatalf("nothing is typed:\n%s", text)
}

func TestTextStaysText(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(awkward), rapid.SampledFrom(awkward), rapid.StringN(0, 3, -1)), 0, 6), func(parts []string) string {
		return strings.Join(parts, "")
	})
	rapid.Check(t, func(t *rapid.T) { staysText(t, text.Draw(t, "goal"), text.Draw(t, "page"), text.Draw(t, "typed")) })
}

func FuzzTextStaysText(f *testing.F) {
	for i, text := range awkward {
		f.Add(text, awkward[(i+1)%len(awkward)], text+text)
	}
	f.Fuzz(func(t *testing.T, goal, page, typed string) {
		if all := goal + " " + page + " " + typed; len(all) > 500 || !utf8.ValidString(all) {
			t.Skip("lessons come from JSON, and a locator is short")
		}
		staysText(t, goal, page, typed)
	})
}
