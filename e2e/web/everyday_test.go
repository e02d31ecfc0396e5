package web

import (
	"testing"

	"agentkit/dataflow/node"
)

func TestEverydayMarkup(t *testing.T) {
	w := open(t)
	w.on("everyday", "a click follows a button that a blur moves", func(v *visit) {
		v.fill(field("Note"), "x")
		v.click(button("Archive"))
		v.hears("archive")
	})
	w.on("everyday", "a button that leaves under the press is not said to be clicked", func(v *visit) {
		v.refuses("click", with{"target": button("Jumpy")}, node.Unknown, "moved away")
	})
	w.on("everyday", "a word among others is the one that is clicked", func(v *visit) {
		for word, heard := range map[string]string{"Next": "next", "Forward": "forward", "Right": "right"} {
			v.click(with{"contains": word})
			v.hears(heard)
		}
	})
	w.on("everyday", "numbers read as they look", func(v *visit) {
		v.holds("the page", v.whole(), "Balance -42.00", "Invoice 7 (overdue)", "Boxes 2 15", "Price 19 99 for the 1st")
		v.holds("the result", v.click(named("checkbox", "Power")).Changes, "LIT")
	})
	w.on("everyday", "a password stays one when it is shown", func(v *visit) {
		v.fill(field("Swapped"), "hush-swapped")
		v.lacks("the result", v.click(button("Reveal")).Changes+v.click(button("Show")).Changes+v.whole(), "hush")
	})
	for _, page := range []string{"dark", "backdrop"} {
		w.on(page, "light text on "+page+" is seen", func(v *visit) { v.holds("the page", v.whole(), "Pump failure") })
	}
	w.on("stakes", "a critical word is found however it is marked up", func(v *visit) {
		v.node.Approve = func(string) bool { return false }
		for _, id := range []string{"badge", "margin", "tooltip", "icon", "yes"} {
			v.refuses("click", with{"target": with{"id": id}}, node.Denied)
		}
	})
}
