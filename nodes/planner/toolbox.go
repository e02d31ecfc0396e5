package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/llm"
	"agentkit/internal/suggest"
)

const (
	// maxOffered is within what every provider takes.
	maxOffered = 100
	// maxSkills is how many skills are offered unasked, and maxFound how many tools a search adds.
	maxSkills = 5
	maxFound  = 5
	// maxHeldNames bounds the list of names in the search tool's description.
	maxHeldNames = 300
)

// A toolbox chooses which tools the model is offered. One that is held back can still be called.
type toolbox struct {
	// all has the actions and skills in the catalogue's order, and own the planner's tools.
	all, own []*tool
	// wanted has the candidates, best first, and offered those of them that fit.
	wanted  []*tool
	offered map[*tool]bool
	search  *tool
	budget  int
}

func newToolbox(all []*tool, goal string, own ...*tool) *toolbox {
	b := &toolbox{all: all, own: own}
	b.search = ownTool("find_tools", "", `{"type":"object","properties":{"query":{"type":"string","description":"A name, or a few words"}},"required":["query"]}`, b.find)
	ranked, scores := rank(all, goal)
	words, skills := terms(goal), 0
	for _, t := range ranked {
		_, verb, _ := strings.Cut(t.Name, ".")
		switch {
		case t.action == "core.ask":
			b.wanted = slices.Insert(b.wanted, 0, t)
		case t.skill != "" && scores[t] > 0 && skills < maxSkills:
			skills++
			b.wanted = append(b.wanted, t)
		case t.action == latestAction && slices.ContainsFunc(t.keywords, func(id string) bool { return mentions(words, id) }):
			b.wanted = append(b.wanted, t)
		case !t.rare, t.screen != "" && slices.Contains(words, stem(verb[strings.LastIndex(verb, "_")+1:])):
			b.wanted = append(b.wanted, t)
		}
	}
	return b
}

// mentions reports whether every word of a name is among words.
func mentions(words []string, name string) bool {
	parts := terms(name)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(words, part) })
}

// arrange gives the tools two fifths of a prompt.
func (b *toolbox) arrange(maxPrompt int) {
	b.budget = maxPrompt * 2 / 5
	b.choose()
}

func (b *toolbox) choose() {
	const summary = "Adds tools that are not listed, or shows a tool's rarer parameters. Not listed: "
	b.search.Description = summary
	room := b.budget - toolSize(b.search.Tool) - maxHeldNames
	for _, t := range b.own {
		room -= toolSize(t.Tool)
	}
	b.offered = map[*tool]bool{}
	for _, t := range b.wanted {
		if size := toolSize(t.Tool); size <= room && len(b.offered) < maxOffered {
			b.offered[t] = true
			room -= size
		}
	}
	var held []string
	for _, t := range b.all {
		if !b.offered[t] {
			held = append(held, t.Name)
		}
	}
	b.search.Description += clip(strings.Join(held, ", "), maxHeldNames)
}

// offer keeps the catalogue's order whatever the goal, so that tasks share a prefix.
func (b *toolbox) offer() (tools []llm.Tool) {
	for _, t := range b.all {
		if b.offered[t] {
			tools = append(tools, t.Tool)
		}
	}
	// These two need the name of an output, which a model knows only from a goal that gives it.
	if slices.ContainsFunc(b.all, func(t *tool) bool { return !b.offered[t] && t.action != "core.wait" && t.action != latestAction }) {
		tools = append(tools, b.search.Tool)
	}
	for _, t := range b.own {
		tools = append(tools, t.Tool)
	}
	return tools
}

func (b *toolbox) addOwn(t *tool) {
	b.own = append(b.own, t)
	b.choose()
}

func (b *toolbox) withdrawScreenshots() {
	pictures := func(t *tool) bool { return t.screen != "" && t.Name == t.screen+".screenshot" }
	b.all, b.wanted = slices.DeleteFunc(b.all, pictures), slices.DeleteFunc(b.wanted, pictures)
	b.choose()
}

// find puts the best matches ahead of all other candidates.
func (b *toolbox) find(_ context.Context, args map[string]any) outcome {
	query := clip(textOf(args["query"]), maxReason)
	found, scores := rank(b.all, query)
	found = slices.DeleteFunc(found, func(t *tool) bool { return scores[t] == 0 })
	if named := b.lookup(query); named != nil && named.run == nil {
		named.Params, found = named.full, []*tool{named}
	}
	if found = found[:min(len(found), maxFound)]; len(found) == 0 {
		return outcome{head: "No tool has any of these words. Try others, in English too."}
	}
	b.wanted = slices.Concat(found, slices.DeleteFunc(b.wanted, func(t *tool) bool { return slices.Contains(found, t) }))
	b.choose()
	var lines []string
	for _, t := range found {
		line := t.Name + ": " + t.Description
		if !b.offered[t] {
			line += " It is too large to list. Its arguments: " + string(t.Params)
		}
		lines = append(lines, line)
	}
	return outcome{head: fmt.Sprintf("%d tools found, which you can now call", len(found)), body: joinLines(lines...)}
}

// lookup also takes a name with other punctuation, such as led_set, if only one tool has it.
func (b *toolbox) lookup(name string) *tool {
	var alike []*tool
	bare := letters(strings.TrimPrefix(name, "functions."))
	for _, t := range slices.Concat(b.own, []*tool{b.search}, b.all) {
		if t.Name == name {
			return t
		} else if letters(t.Name) == bare {
			alike = append(alike, t)
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (b *toolbox) hint(name string) string {
	var names []string
	for _, t := range b.offer() {
		names = append(names, t.Name)
	}
	return suggest.Hint(name, names)
}
