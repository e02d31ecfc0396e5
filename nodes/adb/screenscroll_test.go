package adb_test

import (
	"fmt"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node"
)

func listOf(count int) func(*appPhone, *simphone.Activity) {
	return func(p *appPhone, a *simphone.Activity) {
		a.Title, a.Content = "Shop", widget.List()
		for i := range count {
			a.Content.Children = append(a.Content.Children, p.button(fmt.Sprint("Item ", i), fmt.Sprint(i)))
		}
	}
}

func searchBothWays(t *testing.T, server *adbtest.Server) {
	r := startScreen(t, server, withDumps, nil, listOf(50))
	if r.fails(node.Perception, "click", keyed{"target": byName("Item 45"), "timeout": 0}, "scroll with this target"); r.ran("input") > 0 {
		t.Error("click went looking")
	}
	r.do("scroll", keyed{"target": byName("Item 45")}, "Item 45")
	r.do("scroll", keyed{"target": byName("Item 0")}, "Item 0")
	if message := r.fails(node.Perception, "scroll", keyed{"target": byName("Item 50")}, "both ends"); strings.Contains(message, "looks further") {
		t.Errorf("it advises what it did: %s", message)
	}
	r.saw()
}

func longDropDown(t *testing.T, server *adbtest.Server) {
	years := widget.Spinner("Year")
	for year := range 50 {
		years.Options = append(years.Options, fmt.Sprint(2000+year))
	}
	r := startScreen(t, server, withPortal, nil, showing(years, widget.Text("2045")))
	r.do("select", keyed{"target": byName("Year"), "option": "2045"})
	r.do("read", keyed{"target": byName("Year")}, "value:2045")
}
