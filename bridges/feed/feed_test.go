package feed

import (
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var base = &url.URL{Scheme: "https", Host: "a.test", Path: "/news/feed"}

func rss(items string) string { return `<rss version="2.0"><channel>` + items + `</channel></rss>` }

// samples gives each document's entries as title|link|date|summary, or else its error.
var samples = [][2]string{
	{
		rss(`<item><title>B</title><link>/b</link><pubDate>Tue, 3 Mar 2026 10:00:00 +0100</pubDate></item>
		<item><title>A</title><guid>https://a.test/a</guid><pubDate>2026-03-02 08:00:00</pubDate></item>`),
		"A|https://a.test/a|03-02 08:00|\nB|https://a.test/b|03-03 09:00|\n",
	},
	{
		"\n\n<?xml version=\"1.0\"?>" + rss("<item><title>Q&A&nbsp;&eacute;\x0b &amp;#8217; Vec&lt;T&gt; 1 &lt; 2</title><pubDate>soon</pubDate>"+
			"<link>javascript:x()</link><description><![CDATA[<p>O<b>ne</b></p><p>two &amp; <script>x</script>three</p>]]></description></item>"),
		"Q&A é ’ Vec<T> 1 < 2||01-01 00:00|One two & three\n",
	},
	{"<?xml version='1.0' encoding='windows-1251'?>" + rss("<item><title>\xc4\xe0</title></item>"), "Да||01-01 00:00|\n"},
	{`<?xml version="1.0" encoding="ISO-8859-1"?>` + rss("<item><title>é</title></item>"), "é||01-01 00:00|\n"},
	{`<?xml version="1.0" encoding="UTF-8"?>` + rss("<item><title>é\x92s</title></item>"), "é’s||01-01 00:00|\n"},
	{
		rss(`<item><title>2</title><link>/</link></item><item><title>1</title><link>/</link></item><item><title>1</title><link>/</link></item>`),
		"1|https://a.test/|01-01 00:00|\n2|https://a.test/|01-01 00:00|\n",
	},
	{
		`<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
		<channel/><item><title>R</title><link>r</link><dc:date>2026-03-02T10:00+02:00</dc:date></item></rdf:RDF>`,
		"R|https://a.test/news/r|03-02 08:00|\n",
	},
	{
		`<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><title type="html">&lt;i&gt;T&lt;/i&gt;</title><link rel="edit" href="/e"/><link href="/t"/>
		<updated>2026-03-02T08:00:00Z</updated><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>C</p></div></content></entry></feed>`,
		"T|https://a.test/t|03-02 08:00|C\n",
	},
	{rss(`<item><title>Z</title><pubDate>Mon, 02 Mar 2026 03:00:00 EST</pubDate></item>`), "Z||03-02 08:00|\n"},
	{rss(""), ""},
	{"<html><body>Sign in</body></html>", "it is not an RSS or Atom feed"},
	{`{"error":"gone"}`, "it is not an RSS or Atom feed"},
	{"", "it is not an RSS or Atom feed"},
}

func TestParse(t *testing.T) {
	for _, sample := range samples {
		entries, err := Parse([]byte(sample[0]), "", base)
		got := ""
		for _, e := range entries {
			got += fmt.Sprintf("%s|%s|%s|%s\n", e.Title, e.Link, e.Published.Format("01-02 15:04"), e.Summary)
		}
		if err != nil {
			got = err.Error()
		}
		if got != sample[1] {
			t.Errorf("%s\ngot  %q\nwant %q", sample[0], got, sample[1])
		}
	}
}

func TestTheServersCharsetCounts(t *testing.T) {
	entries, err := Parse([]byte(rss("<item><title>\xd6\xd0</title></item>")), "gbk", base)
	if err != nil || entries[0].Title != "中" {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestWhatWasPublishedComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab<>&\"' é中;#\n")), 0, 30, -1).Draw(t, "text")
		date := time.Unix(rapid.Int64Range(1e9, 4e9).Draw(t, "date"), 0).In(time.FixedZone("", rapid.IntRange(-12, 12).Draw(t, "zone")*3600))
		document := rss(fmt.Sprintf("<item><guid>g</guid><description>%s</description><pubDate>%s</pubDate></item>",
			html.EscapeString(html.EscapeString(text)), date.Format(time.RFC1123Z)))
		entries, err := Parse([]byte(document), "", base)
		if err != nil || len(entries) != 1 || entries[0].ID != "g" || !entries[0].Published.Equal(date) ||
			entries[0].Summary != strings.Join(strings.Fields(text), " ") {
			t.Fatalf("%s gave %+v, %v", document, entries, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := Parse(data, "", base)
		for _, e := range entries {
			if e.ID == "" || !utf8.ValidString(e.ID+e.Title+e.Summary) || strings.ContainsAny(e.Title+e.Summary, "\n\x1b") || utf8.RuneCountInString(e.Summary) > maxSummary {
				t.Errorf("%q gave %+v", data, e)
			}
		}
	})
}
