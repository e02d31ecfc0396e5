package browser

import (
	"encoding/json"
	"testing"

	"agentkit/dataflow/node"
)

func TestDialog(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<button onclick="fetch('/name?' + prompt('Your name?'))">Ask</button>
		<button onclick="fetch('/sure?' + confirm('Delete every mail?'))">Tidy</button>`})
	d := open(t, object{"url": s.URL})
	d.Approve = func(string) bool { return false }
	d.fails("dialog", object{"accept": true}, node.Perception, "no alert, confirm or prompt")

	has(t, d.click("Ask").Changes, "Your name?")
	d.do("dialog", object{"accept": true, "text": "Ann"})
	s.await(t, "/name?Ann")

	d.click("Tidy")
	d.fails("dialog", object{"accept": true}, node.Denied, "Delete every mail?")
	d.do("dialog", object{"accept": false})
	s.await(t, "/sure?false")
	is(t, s.saw("/sure?true"), false)

	d.Approve = nil
	d.click("Tidy")
	d.do("dialog", object{"accept": true})
	s.await(t, "/sure?true")
}

func TestHoverFullscreenAndEval(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<style>p { display: none } button:hover + p { display: block }</style>
		<button>Delete</button><p>It cannot be undone</p><section id=film aria-label=Film>A film</section>`})
	d := open(t, object{"url": s.URL})
	d.Approve = func(target string) bool { t.Errorf("asked about %s", target); return false }
	has(t, d.do("hover", object{"target": named("Delete")}).Changes, "It cannot be undone")
	d.Approve = nil

	const which = `document.fullscreenElement?.localName`
	d.do("fullscreen", object{"target": object{"id": "film"}})
	is(t, d.eval(which), `"section"`)
	d.do("fullscreen", object{"off": true})
	is(t, d.eval(which), `null`)
	d.do("fullscreen", nil)
	is(t, d.eval(which), `"html"`)

	is(t, d.eval(`Promise.resolve({sum: 1 + 1})`), `{"sum":2}`)
	d.fails("eval", object{"script": `throw new Error('oh no')`}, node.Business, "oh no")
}

func TestExtract(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<h1>Bills</h1>
		<table id=bills><tr><th>Month<th>Amount<tr><td>May<td>12.50<tr><td>June<td>8</table>
		<table id=none><tr><th>Reminder<th>Date</table>
		<ul><li>Gas<li><a href=/water>Water</a></ul><ol id=long></ol>
		<script>for (let i = 0; i < 100; i++) long.innerHTML += '<li>条目' + i</script>`})
	d := open(t, object{"url": s.URL})
	extract := func(params object) string { return string(call[json.RawMessage](d, "extract", params)) }

	has(t, extract(nil), "# Bills")
	has(t, extract(object{"max_bytes": 256}), `"truncated":true`)
	bills := extract(object{"as": "table", "target": object{"id": "bills"}})
	has(t, bills, `"columns":["Month","Amount"]`)
	has(t, bills, `"rows":[{"Amount":"12.50","Month":"May"},{"Amount":"8","Month":"June"}],"truncated":false`)
	has(t, extract(object{"as": "table", "target": object{"id": "none"}}), `"rows":[]`)
	has(t, extract(object{"as": "list", "target": object{"role": "list", "nth": 0}}), `{"text":"Water","url":"`+s.URL+`/water"}`)
	long := call[extractResult](d, "extract", object{"as": "list", "target": object{"id": "long"}, "max_bytes": 256})
	if !long.Truncated || len(long.Items) == 0 || len(long.Items) > 10 {
		t.Errorf("got %+v", long)
	}
	d.fails("extract", object{"as": "table"}, node.Perception, `"Month, Amount"`)
	d.fails("extract", object{"as": "table", "target": object{"id": "long"}}, node.Perception, "there is no table")
}
