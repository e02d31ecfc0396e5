package skill

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

// runBlock runs the rounds of a block. Its result is {"results": [one entry a round]},
// marked as truncated if its items or entries come from a result that is.
func (r *run) runBlock(ctx context.Context, s *step, confirm bool) answer {
	b := s.block
	failed := func(err error) answer { return answer{attempts: 1, failure: r.mistake(s.id, "", err)} }
	rounds := max(b.max, 1)
	var items []any
	cut := ""
	if b.items != nil {
		var err error
		if items, err = r.items(b); err != nil {
			return failed(fmt.Errorf("for_each: %w", err))
		}
		rounds = len(items)
		cut = r.state.truncated(variablesOf(b.items))
		defer r.state.bind(b.as, cut)()
	}
	r.forget(s)

	var entries []string
	size, done := 0, b.until == nil
	for round := range rounds {
		if b.items != nil {
			r.state.values[b.as] = items[round]
		}
		if f := r.runSteps(ctx, b.steps, confirm); f != nil {
			return answer{attempts: 1, failure: f}
		}
		entry, err := r.collect(b)
		if err != nil {
			return failed(fmt.Errorf("results: %w", err))
		}
		entries, cut = append(entries, jsonText(entry)), cmp.Or(cut, r.state.truncated(b.kept()))
		if size += len(entries[round]); size > maxResult {
			return failed(fmt.Errorf("the block's results pass the limit of %d MiB: keep less of each round with results", maxResult>>20))
		}
		if b.until == nil {
			continue
		}
		if done, err = b.until.Test(r.state.vars()); err != nil {
			return failed(fmt.Errorf("until: %w", err))
		} else if done {
			break
		}
	}
	if !done {
		got := failed(catalog.Errorf(catalog.Business, "until: %s is still false after %d rounds", b.until.text, rounds))
		got.failure.own = false
		return got
	}
	fields := `"` + resultsName + `":[` + strings.Join(entries, ",") + `]`
	if cut != "" {
		fields += `,"` + truncatedName + `":true`
	}
	return answer{attempts: 1, result: json.RawMessage("{" + fields + "}")}
}

// kept returns the variables that a round's entry is made from.
func (b *block) kept() (names []string) {
	if b.collect != nil {
		return b.collect.Uses()
	}
	for _, s := range b.steps {
		names = append(names, s.id)
	}
	return names
}

// variablesOf returns the variables that an expression, or the templates in a tree, read.
func variablesOf(tree any) (names []string) {
	switch tree := tree.(type) {
	case interface{ Uses() []string }:
		return tree.Uses()
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			names = append(names, variablesOf(tree[key])...)
		}
	case []any:
		for _, item := range tree {
			names = append(names, variablesOf(item)...)
		}
	}
	return names
}

func (r *run) items(b *block) ([]any, error) {
	list, err := r.evaluateItems(b)
	if err != nil {
		return nil, err
	}
	items, ok := list.([]any)
	if !ok {
		return nil, fmt.Errorf("expected a list, got %s", r.host.show(list))
	}
	if len(items) > maxIterations {
		return nil, fmt.Errorf("the list has %d items, and the limit is %d", len(items), maxIterations)
	}
	return items, nil
}

func (r *run) evaluateItems(b *block) (any, error) {
	if program, ok := b.items.(*expr.Program); ok {
		return program.Eval(r.state.vars())
	}
	written, err := render(nil, b.items, nil, r.state.vars())
	if err != nil {
		return nil, err
	}
	resolved, problems := schema.Check(nil, written)
	if err := value.Join(problems); err != nil {
		return nil, err
	}
	return plain(resolved)
}

// collect returns a round's entry. By default that has the shape of the state:
// the fields of the steps' results, and each result under its step's id.
func (r *run) collect(b *block) (any, error) {
	if b.collect != nil {
		return b.collect.Eval(r.state.vars())
	}
	entry := map[string]any{}
	for _, s := range b.steps {
		fields, _ := r.state.values[s.id].(map[string]any)
		maps.Copy(entry, fields)
	}
	for _, s := range b.steps {
		entry[s.id] = r.state.values[s.id]
	}
	return entry, nil
}
