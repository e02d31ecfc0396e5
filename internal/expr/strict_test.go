package expr

import (
	"fmt"
	"strings"
	"testing"

	"agentkit/internal/schema"
)

func TestStrict(t *testing.T) {
	vars := map[string]any{"a": map[string]any{"n": 1, "null": nil, "list": []any{map[string]any{"x": 1}, map[string]any{}}}}
	for source, want := range map[string]string{
		`a.state != "error"`:                 `a has no field "state"`,
		`a["state"] != "error"`:              `a has no field "state"`,
		`a.state not in ["error"]`:           `a has no field "state"`,
		`"error" not in a.tags`:              `a has no field "tags"`,
		`all(a.list, .x != 2)`:               `has no field "x"`,
		`(a.state ?? a.other) != 2`:          `a has no field "other"`,
		`let b = a.list[1]; b.x != 2`:        `b has no field "x"`,
		`a.n == 1 && a.list[-2].x == 1`:      "true",
		`0 < a.n < 2`:                        "true",
		`a.null != 1`:                        "true",
		`a?.state != "error"`:                "true",
		`a.json?.state.deep != "error"`:      "true",
		`(a.state ?? a.other ?? 1) == 1`:     "true",
		`a.state == nil && nil == a.other`:   "true",
		`a.state != nil && a.state > 1`:      "false",
		`"state" in a && a.state == "error"`: "false",
		`date("2026-01-02").Year() == 2026`:  "true",
	} {
		program, err := CompileCondition(source, map[string]*schema.Schema{"a": nil})
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		strict, err := program.Strict()
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		holds, err := strict.Test(vars)
		if err == nil && fmt.Sprint(holds) != want || err != nil && !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", source, holds, err, want)
		}
		if _, err := program.Test(vars); err != nil {
			t.Errorf("%s: the plain program gave %v", source, err)
		}
	}
}
