package expr

import (
	"reflect"
	"testing"

	"agentkit/internal/schema"
)

func TestReadsGivesTheLongestPathsThatAreWrittenOut(t *testing.T) {
	items := []any{map[string]any{"title": "a"}}
	vars := map[string]any{"read": map[string]any{"celsius": 31.5, "items": items}, "limit": 30, "i": 0}
	for source, want := range map[string]map[string]any{
		`read.celsius > limit`:                    {"read.celsius": 31.5, "limit": 30},
		`read.items[0].title == "a"`:              {"read.items[0].title": "a"},
		`read.items[i].title == "a"`:              {"read.items": items, "i": 0},
		`all(read.items, .title != "")`:           {"read.items": items},
		`read?.gone == nil`:                       {"read?.gone": nil},
		`read.items[7] != read.celsius.x`:         {"read.items[7]": nil, "read.celsius.x": nil},
		`let most = limit; max(most, 1) == limit`: {"limit": 30},
		`true`: {},
	} {
		p, err := Compile(source, map[string]*schema.Schema{"read": nil, "limit": nil, "i": nil})
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Reads(vars); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads %v, want %v", source, got, want)
		}
	}
}
