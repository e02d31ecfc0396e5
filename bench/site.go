package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
)

// page is one document of the browser benchmark.
type page struct {
	name, path, html string
	// elements is how many the document has, which it also counts and shows for itself.
	elements int
	holds    []stock
}

// stock is how many of a page's elements a locator should find.
type stock struct {
	key, value string
	count      int
}

// blankPath is where a browser waits between its turns.
const blankPath = "/blank"

// pageTop has the button that every tool clicks, and the text that the click changes.
const pageTop = `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>%[1]s</title><link rel="icon" href="data:,">
<style>
body { font: 15px sans-serif; margin: 16px }
form label { display: block; margin: 8px 0 }
table { border-collapse: collapse } td, th { border: 1px solid #ccc; padding: 4px 8px }
.cards { display: flex; flex-wrap: wrap; gap: 12px } .card { width: 220px; padding: 8px; border: 1px solid #ccc }
</style></head><body>
<header><h1>%[1]s</h1><button id="refresh">Refresh</button><p id="state">Refreshed 0 times.</p><p id="size"></p></header><main>
`

const pageEnd = `</main><script>
let clicks = 0;
document.getElementById("refresh").addEventListener("click", () => {
  document.getElementById("state").textContent = "Refreshed " + ++clicks + " times.";
});
document.getElementById("size").textContent = "Made of " + document.querySelectorAll("*").length + " elements.";
</script></body></html>`

// refreshName is how every tool's snapshot names the button.
const refreshName = `button "Refresh"`

func refreshedText(clicks int) string { return fmt.Sprintf("Refreshed %d times.", clicks) }

func (p page) sizeText() string { return fmt.Sprintf("Made of %d elements.", p.elements) }

func newPage(name, path, title, content string, holds ...stock) page {
	html := fmt.Sprintf(pageTop, title) + content + pageEnd
	return page{name: name, path: path, html: html, elements: len(regexp.MustCompile(`<[a-z]`).FindAllStringIndex(html, -1)), holds: holds}
}

func formPage() page {
	return newPage("form", "/form", "Log in", `<form>
<label>Email <input type="email" name="email"></label>
<label>Password <input type="password" name="password"></label>
<label><input type="checkbox" name="remember"> Remember me</label>
<button>Log in</button> <a href="/help">Forgotten password</a></form>`,
		stock{"role", "textbox", 2}, stock{"role", "checkbox", 1}, stock{"role", "button", 2}, stock{"role", "link", 1}, stock{"role", "heading", 1})
}

func tablePage(rows int) page {
	var html strings.Builder
	html.WriteString("<table><thead><tr><th>Parcel</th><th>Depot</th><th>Date</th><th>Weight</th><th>State</th><th>Action</th></tr></thead><tbody>\n")
	for i := range rows {
		fmt.Fprintf(&html, `<tr><td><a href="/parcel/%d">Parcel %[1]d</a></td><td>Depot %d</td><td>2025-%02d-%02d</td><td>%d g</td><td>%s</td><td><button>Edit</button></td></tr>`+"\n",
			1000+i, i%17, 1+i%12, 1+i%28, 100+i*37%900, []string{"Packed", "On its way", "Arrived"}[i%3])
	}
	html.WriteString("</tbody></table>")
	return newPage(fmt.Sprintf("%d-row table", rows), "/table", "Parcels", html.String(),
		stock{"role", "row", rows + 1}, stock{"role", "columnheader", 6}, stock{"role", "cell", 6 * rows},
		stock{"role", "link", rows}, stock{"role", "button", rows + 1}, stock{"role", "heading", 1})
}

// cataloguePage has exactly so many elements: product cards, and links to make up the rest.
func cataloguePage(elements int) page {
	const (
		frame = `<div class="cards">%s</div><nav>%s</nav>`
		card  = `<div class="card"><img src="/photo.svg" width="64" height="48" alt="Photo %d"><h3><a href="/product/%[1]d">Product %[1]d</a></h3>` +
			`<p>A sturdy part from batch %d.</p><div><span>Price %d.%02d</span> <label><input type="checkbox"> Compare</label> <button>Add to list</button></div></div>` + "\n"
		perCard = 10
	)
	room := elements - newPage("", "", "", frame).elements
	cards, links := room/perCard, room%perCard
	var grid, nav strings.Builder
	for i := range cards {
		fmt.Fprintf(&grid, card, i+1, i%89, 5+i*7%200, i*13%100)
	}
	for i := range links {
		fmt.Fprintf(&nav, `<a href="/shelf/%d">Shelf %[1]d</a> `, i+1)
	}
	return newPage(fmt.Sprintf("%d elements", elements), fmt.Sprintf("/catalogue/%d", elements), "Catalogue", fmt.Sprintf(frame, &grid, &nav),
		stock{"role", "img", cards}, stock{"role", "heading", cards + 1}, stock{"role", "link", cards + links},
		stock{"role", "checkbox", cards}, stock{"role", "button", cards + 1},
		stock{"contains", "A sturdy part", cards}, stock{"contains", "Price", cards})
}

// serveSite serves the pages on loopback until it is closed.
func serveSite(pages []page) *httptest.Server {
	mux := http.NewServeMux()
	serve := func(path, kind, body string) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body) // a page that is cut short fails its count
		})
	}
	for _, p := range pages {
		serve(p.path, "text/html", p.html)
	}
	serve(blankPath, "text/html", `<!doctype html><title>Blank</title><link rel="icon" href="data:,"><p>Blank`)
	serve("/photo.svg", "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 3"><rect width="4" height="3" fill="#9bd"/></svg>`)
	return httptest.NewServer(mux)
}
