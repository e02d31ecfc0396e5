package uitree

import (
	"fmt"
	"slices"
	"testing"
)

// BenchmarkTree times each operation on a tree with no indexes yet, as after any change.
func BenchmarkTree(b *testing.B) {
	for _, size := range []int{5000, 50000} {
		tree := build(b, catalogue(size/5, size/10))
		last := ID(tree.Len())
		cold := func() *Tree { return &Tree{entries: tree.entries, position: tree.position} }
		renamed, grown := *tree.Node(last), *tree.Root()
		renamed.Name, grown.Children = "Added", append(slices.Clone(grown.Children), last+1)
		growth := Update{Nodes: []*Node{&grown, {ID: last + 1, Role: "label", Name: "Saved"}}}
		after := apply(b, tree, growth)
		for _, op := range []struct {
			name string
			run  func()
		}{
			{"ApplyEdit", func() { apply(b, tree, Update{Nodes: []*Node{&renamed}}) }},
			{"ApplyGrowth", func() { apply(b, tree, growth) }},
			{"FindName", func() { cold().matches(Locator{Role: "heading", Name: "Product 700"}) }},
			{"FindContains", func() { cold().matches(Locator{Contains: "batch 700"}) }},
			{"FindRegex", func() { cold().matches(Locator{Regex: `batch 7\d\d$`}) }},
			{"Locate", func() { cold().Locate(last) }},
			{"LocateAgain", func() { tree.Locate(last) }},
			{"LocateTextAgain", func() { tree.Locate(last - 1) }},
			{"AlternativesAgain", func() { tree.Alternatives(last, tree.Locate(last)) }},
			{"Snapshot", func() { cold().Snapshot(0, 8192) }},
			{"Diff", func() { Diff(tree, &Tree{entries: after.entries, position: after.position}, 8192) }},
		} {
			b.Run(fmt.Sprint(op.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					op.run()
				}
			})
		}
	}
}
