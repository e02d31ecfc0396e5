package views

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/bridges/uitree"
)

// look is what a tracker made of a world.
type look struct {
	snapshot string
	truth    map[uitree.ID]fact
	nodes    map[uitree.ID]*uitree.Node
}

func (w *world) look(p *phone) look {
	p.see(w.scene())
	l := look{p.snapshot(), map[uitree.ID]fact{}, map[uitree.ID]*uitree.Node{}}
	for n := range p.tree.All() {
		l.truth[n.ID], l.nodes[n.ID] = w.truth[p.View(n.ID)], n
	}
	return l
}

// excuses allows for what no look can tell. A row whose title is out of view is only known by its
// neighbour. Outside Android's own lists, a text may change in place, and a lone "2:00" is a timer.
func (w *world) excuses(was, is fact, n *uitree.Node) bool {
	listed := w.style.class == "RecyclerView" || w.style.class == "ListView"
	timer := strings.HasSuffix(w.titles(1), ":00") && len(w.rows) == 1
	return (was.cut || is.cut) && was.above == is.above || !listed && (n.Actions == 0 || timer)
}

func TestAnIDNeverGoesToAnotherElement(t *testing.T) {
	t.Parallel()
	titles := []func(int) string{
		func(n int) string { return "Ann" + strings.Repeat("a", n) },
		func(n int) string { return fmt.Sprintf("Order %d", n) },
		func(n int) string { return fmt.Sprintf("%d:00", n) },
		func(n int) string { return fmt.Sprintf("%d Elm Street", n) },
	}
	for _, style := range styles() {
		t.Run(style.name, rapid.MakeCheck(func(t *rapid.T) {
			w := &world{style: style, titles: titles[rapid.IntRange(0, len(titles)-1).Draw(t, "titles")]}
			w.fill(t)
			p := newPhone(t)
			before, owners := w.look(p), map[uitree.ID]fact{}
			for range 6 {
				for id, is := range before.truth {
					owners[id] = is
				}
				for range rapid.IntRange(1, 3).Draw(t, "changes") {
					w.change(t)
				}
				now := w.look(p)
				for id, is := range now.truth {
					if was, known := owners[id]; known && was.is != is.is && !w.excuses(was, is, now.nodes[id]) {
						t.Fatalf("%s was %s, and is %s\nbefore:\n%s\nnow:\n%s", id.Ref(), was.is, is.is, before.snapshot, now.snapshot)
					}
				}
				if tree := p.tree; p.see(w.scene()).tree != tree {
					t.Fatalf("an unchanged screen changed from\n%s\nto\n%s", now.snapshot, p.snapshot())
				}
				before = now
			}
		}))
	}
}

// With twins, a change can look like none, or like another. Those are left out here.
func TestATwinNeverGetsTheIDOfAnother(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		style, kinds := styles()[rapid.IntRange(0, len(styles())-1).Draw(t, "style")], rapid.IntRange(1, 3).Draw(t, "kinds")
		w := &world{style: style, titles: func(n int) string { return "Ann" + strings.Repeat("a", n%kinds) }}
		for w.made < 4 {
			w.made++
			w.rows = append(w.rows, worldRow{serial: w.made})
		}
		w.rows = w.rows[:rapid.IntRange(1, 3).Draw(t, "rows")]
		p := newPhone(t)
		before := w.look(p)
		if at := rapid.IntRange(0, len(w.rows)-1).Draw(t, "place"); rapid.Bool().Draw(t, "remove") {
			w.rows = slices.Delete(w.rows, at, at+1)
		} else {
			w.rows = slices.Insert(w.rows, at, worldRow{serial: rapid.IntRange(5, 7).Draw(t, "twin")})
		}
		now := w.look(p)
		for id, is := range now.truth {
			if was, known := before.truth[id]; known && was.is != is.is && now.nodes[id].Actions != 0 {
				t.Fatalf("%s was %s, and is %s\nbefore:\n%s\nnow:\n%s", id.Ref(), was.is, is.is, before.snapshot, now.snapshot)
			}
		}
	})
}

func TestRowsThatStayTogetherKeepTheirIDs(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := &world{style: styles()[rapid.IntRange(0, 2).Draw(t, "style")], titles: func(n int) string { return fmt.Sprintf("Order %d", n) }}
		w.fill(t)
		p := newPhone(t)
		// whole gives the row below each row, where both are wholly in view.
		whole := func() map[int]int {
			below := map[int]int{}
			for i := (w.offset + rowHeight - 1) / rowHeight; i+1 < len(w.rows) && (i+2)*rowHeight <= w.offset+listHeight; i++ {
				below[w.rows[i].serial] = w.rows[i+1].serial
			}
			return below
		}
		before, was := w.look(p), whole()
		if w.change(t); w.page > 0 {
			return
		}
		now, stay := w.look(p), []string{"add", "help", "clock"}
		for serial, next := range whole() {
			if was[serial] == next {
				stay = append(stay, fmt.Sprint("edit ", serial), fmt.Sprint("title ", serial), fmt.Sprint("edit ", next))
			}
		}
		for id, f := range before.truth {
			if slices.Contains(stay, strings.TrimPrefix(f.is, "page 0: ")) && now.truth[id].is != f.is {
				t.Fatalf("%s lost %s\nbefore:\n%s\nnow:\n%s", f.is, id.Ref(), before.snapshot, now.snapshot)
			}
		}
	})
}
