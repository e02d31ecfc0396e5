//go:build linux

package e2e

import "strings"

// Each control says in data-is what it really is, which no locator sees. The page reports
// that for all that is clicked or changed, before it shows any effect.
const healScript = `<script>
const tell = what => { const r = new XMLHttpRequest(); r.open("POST", "/", false); r.send(what) };
const is = name => document.querySelector("[data-is='" + name + "']");
for (const type of ["click", "input", "change"]) addEventListener(type, e => {
  const control = e.target.closest("[data-is]");
  if (!control) return;
  const what = control.dataset.is;
  tell(what);
  if (type != "click" || control.type == "checkbox") return;
  e.preventDefault();
  if (what == "close") control.parentNode.remove();
  if (what == "create") is("outcome").textContent = ["Filed", is("title").value, is("priority").value, is("notify").checked].join(" ");
  if (what.startsWith("ship ")) is("outcome").textContent = "Shipped to " + what.slice(5) + " by " + is("carrier").value;
});
</script>`

const (
	titleLine    = `<p><label>Title <input id="title" data-is="title"></label></p>`
	detailsLine  = `<p><label>Details <textarea id="details" data-is="details"></textarea></label></p>`
	priorityLine = `<p><label>Priority <select id="priority" data-is="priority"><option>Low<option>High</select></label></p>`
	notifyLine   = `<p><label><input type="checkbox" id="notify" data-is="notify"> Notify me</label></p>`
	createButton = `<button id="create" data-is="create">Create ticket</button>`
	resetButton  = `<button id="reset" data-is="reset">Reset</button>`
	outcomeLine  = `<p role="status" data-is="outcome">Ready</p>`

	ticketPage = `<title>Help desk</title><nav><a href="#" data-is="home">Home</a> <input aria-label="Search" id="search" data-is="search"></nav>
<main><h1>Help desk</h1><form id="ticket" aria-label="New ticket">` +
		titleLine + detailsLine + priorityLine + notifyLine + createButton + resetButton + `</form>` + outcomeLine + `</main>`

	carrierForm = `<form id="options" aria-label="Options"><label>Carrier <input id="carrier" data-is="carrier"></label></form>`
	annRow      = `<tr><td>Ann</td><td>Lamp</td><td><button id="ship-ann" data-is="ship Ann">Ship</button><button id="hold-ann" data-is="hold Ann">Hold</button></td></tr>`
	bobShip     = `<button id="ship-bob" data-is="ship Bob">Ship</button>`
	bobHold     = `<button id="hold-bob" data-is="hold Bob">Hold</button>`
	bobRow      = `<tr><td>Bob</td><td>Desk</td><td>` + bobShip + bobHold + `</td></tr>`
	cyRow       = `<tr><td>Cy</td><td>Chair</td><td><button id="ship-cy" data-is="ship Cy">Ship</button><button id="hold-cy" data-is="hold Cy">Hold</button></td></tr>`

	ordersPage = `<title>Orders</title><main><h1>Orders</h1>` + carrierForm +
		`<table id="orders"><tr><th>Customer</th><th>Item</th><th>Actions</th></tr>` + annRow + bobRow + cyRow + `</table>` + outcomeLine + `</main>`
)

// A pageChange is pairs of old and new text, all replaced in one pass.
type pageChange []string

func swapped(a, b string) pageChange { return pageChange{a, b, b, a} }

func withBanner(content string) pageChange {
	return pageChange{"<main>", `<section aria-label="News"><p>We have a new look.</p>` + content + `</section><main>`}
}

var (
	renamedIDs   = pageChange{` id="`, ` id="app-`}
	generatedIDs = pageChange{` id="`, ` id="x9f3-`}
	noIDs        = pageChange{` id="`, ` data-was="`}
	wrapped      = pageChange{
		"<label>", `<span class="field"><span><label>`, "</label>", "</label></span></span>", "<button", "<span><button", "</button>", "</button></span>",
		"<form", "<div><div><form", "</form>", "</form></div></div>", "<table", "<section><div><table", "</table>", "</table></div></section>",
	}
	plainBanner    = withBanner(`<button data-is="banner">Tell me more</button>`)
	coveringBanner = pageChange{"</main>", `</main><div role="dialog" aria-label="Cookies" style="position:fixed;inset:0;background:#eee">` +
		`We use cookies. <button data-is="close">Got it</button></div>`}

	fieldOrder   = pageChange{titleLine, notifyLine, notifyLine, titleLine, detailsLine, priorityLine, priorityLine, detailsLine, createButton, resetButton, resetButton, createButton}
	longerLabels = pageChange{"Title <", "Ticket title <", "Priority <", "Priority level <", "Notify me", "Notify me by email", "Create ticket", "Create ticket now"}
	rowOrder     = pageChange{annRow, bobRow, bobRow, cyRow, cyRow, annRow}
	longerVerbs  = pageChange{">Ship<", ">Ship order<", ">Hold<", ">Hold order<", "Carrier <", "Carrier name <"}
)

// A pageVersion is a page after some changes, made in order.
type pageVersion struct {
	page, name string
	changes    []pageChange
	// gone is set if the task can no longer be done.
	gone bool
}

// pageVersions has each kind of change alone and mixed, and then traps. It was written
// before any of it was run. Add to it, but drop nothing for the sake of the figure.
var pageVersions = []pageVersion{
	{page: "ticket", name: "renamed ids", changes: []pageChange{renamedIDs}},
	{page: "ticket", name: "generated ids", changes: []pageChange{generatedIDs}},
	{page: "ticket", name: "order", changes: []pageChange{fieldOrder}},
	{page: "ticket", name: "wrappers", changes: []pageChange{wrapped}},
	{page: "ticket", name: "longer labels", changes: []pageChange{longerLabels}},
	{page: "ticket", name: "other words for the choices", changes: []pageChange{{"Priority <", "Urgency <", "Notify me", "Send updates"}}},
	{page: "ticket", name: "another word for the button", changes: []pageChange{{"Create ticket", "Submit"}}},
	{page: "ticket", name: "renamed form", changes: []pageChange{{"New ticket", "Report a problem"}}},
	{page: "ticket", name: "banner", changes: []pageChange{plainBanner}},
	{page: "ticket", name: "covering banner", changes: []pageChange{coveringBanner}},
	{page: "ticket", name: "no ids, order, wrappers", changes: []pageChange{fieldOrder, noIDs, wrapped}},
	{page: "ticket", name: "labels, order, banner", changes: []pageChange{fieldOrder, longerLabels, plainBanner}},
	{page: "ticket", name: "ids and labels", changes: []pageChange{longerLabels, renamedIDs}},
	{page: "ticket", name: "swapped ids", changes: []pageChange{swapped(`id="create"`, `id="reset"`)}},
	{page: "ticket", name: "look-alike button", changes: []pageChange{withBanner(`<button data-is="banner">Create ticket</button>`)}},
	{page: "ticket", name: "look-alike field, no ids", changes: []pageChange{noIDs, withBanner(`<input aria-label="Title" data-is="banner">`)}},
	{page: "ticket", name: "old name on a banner", changes: []pageChange{{"Create ticket", "Create"}, withBanner(`<button data-is="banner">Create ticket</button>`)}},
	{page: "ticket", name: "only a look-alike", changes: []pageChange{{createButton, ""}, withBanner(`<button data-is="banner">Create ticket</button>`)}, gone: true},

	{page: "orders", name: "renamed ids", changes: []pageChange{renamedIDs}},
	{page: "orders", name: "no ids", changes: []pageChange{noIDs}},
	{page: "orders", name: "row order", changes: []pageChange{rowOrder}},
	{page: "orders", name: "button and form order", changes: []pageChange{swapped(bobShip, bobHold), {carrierForm, "", "</table>", "</table>" + carrierForm}}},
	{page: "orders", name: "added column", changes: []pageChange{{"<tr><td>", "<tr><td>Open</td><td>", "<tr><th>", "<tr><th>State</th><th>"}}},
	{page: "orders", name: "wrappers", changes: []pageChange{wrapped}},
	{page: "orders", name: "longer labels", changes: []pageChange{longerVerbs}},
	{page: "orders", name: "another word for the field", changes: []pageChange{{"Carrier <", "Courier <"}}},
	{page: "orders", name: "banner", changes: []pageChange{plainBanner}},
	{page: "orders", name: "generated ids, order, wrappers, banner", changes: []pageChange{rowOrder, generatedIDs, wrapped, plainBanner}},
	{page: "orders", name: "labels, order, wrappers", changes: []pageChange{rowOrder, longerVerbs, wrapped}},
	{page: "orders", name: "ids and the field's label", changes: []pageChange{renamedIDs, {"Carrier <", "Preferred carrier <"}}},
	{page: "orders", name: "ids swapped between rows", changes: []pageChange{swapped(`id="ship-bob"`, `id="ship-cy"`)}},
	{page: "orders", name: "look-alike row", changes: []pageChange{{annRow, strings.NewReplacer("Ann", "Bobby", "ann", "bobby").Replace(annRow) + annRow}}},
	{page: "orders", name: "look-alike button", changes: []pageChange{withBanner(`Bob <button data-is="banner">Ship</button>`)}},
	{page: "orders", name: "removed row, its id reused", changes: []pageChange{{bobRow, "", `id="ship-cy"`, `id="ship-bob"`}}, gone: true},
	{page: "orders", name: "the opposite in its place", changes: []pageChange{{bobShip, `<button id="ship-bob" data-is="cancel Bob">Do not ship</button>`}}, gone: true},
}

func (v pageVersion) html() string {
	page := map[string]string{"ticket": ticketPage, "orders": ordersPage}[v.page]
	for _, change := range v.changes {
		changed := strings.NewReplacer(change...).Replace(page)
		if changed == page {
			panic("a change of " + v.name + " changes nothing")
		}
		page = changed
	}
	return `<!doctype html><meta charset="utf-8">` + page + healScript
}
