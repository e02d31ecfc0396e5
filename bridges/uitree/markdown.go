package uitree

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Markdown returns the content at and below root as GitHub's Markdown, in which
// the screen's own text is never markup. root 0 is the whole tree.
func (t *Tree) Markdown(root ID) string {
	i, ok := t.start(root)
	if !ok {
		return ""
	}
	w := &markdown{t: t}
	w.node(i)
	return w.done("\n\n")
}

// markdown collects blocks. The last is open, so that inline nodes can add to it.
type markdown struct {
	t      *Tree
	blocks []string
	open   strings.Builder
	// last is the last character of the screen's own text in the open block.
	last rune
	// flat keeps to what can stand in a heading, a link or a cell, and linked to what can in a link.
	flat, linked bool
	// lists is how many lists are around this.
	lists int
}

func (w *markdown) end() {
	if w.open.Len() > 0 {
		w.blocks = append(w.blocks, w.open.String())
		w.open.Reset()
	}
}

func (w *markdown) block(text string) {
	if w.end(); text != "" {
		w.blocks = append(w.blocks, text)
	}
}

func (w *markdown) done(between string) string {
	w.end()
	return strings.Join(w.blocks, between)
}

// inline adds markup, which shows as the text plain.
func (w *markdown) inline(markup, plain string) {
	if markup == "" {
		return
	}
	if first, _ := utf8.DecodeRuneInString(plain); w.open.Len() > 0 {
		gap := inlineGap(w.last, first)
		if w.last == '!' && markup[0] == '[' {
			gap = " " // Or else the link would be a picture, which is fetched.
		}
		w.open.WriteString(gap)
	}
	w.open.WriteString(markup)
	w.last, _ = utf8.DecodeLastRuneInString(plain)
}

func (w *markdown) node(i int) {
	t, e := w.t, &w.t.entries[i]
	if e.State&Inline == 0 && t.parent(i) != i-1 {
		w.end()
	}
	switch {
	case e.Role == "link" && linkable(e.URL) && !w.linked:
		w.inline("["+cmp.Or(w.flatten(i, true), escape(e.URL))+"]("+destination(e.URL)+")", t.text(i))
	case e.Role == "image" && e.key != "":
		// With no address, so that showing the Markdown fetches nothing.
		w.inline("!["+escape(e.Name)+"]()", "")
	case e.Role == "code":
		w.code(t.text(i))
	case e.is(field):
		w.inline(escape(e.Value), e.Value)
	case e.State&(Checked|Unchecked) != 0:
		box := `\[ \]`
		if e.State&Checked != 0 {
			box = `\[x\]`
		}
		w.inline(box, "")
		w.inside(i)
	case e.Role == "listMarker":
	case w.flat:
		w.inside(i)
	case e.Role == "heading":
		if text := w.flatten(i, false); text != "" {
			w.block(strings.Repeat("#", min(max(cmp.Or(e.Level, 2), 1), 6)) + " " + text)
		}
	case e.Role == "list" && w.lists < maxIndent:
		w.list(i)
	case e.Role == "blockquote" && w.lists < maxIndent:
		inner := &markdown{t: t, lists: w.lists + 1}
		if inner.inside(i); len(inner.blocks) > 0 || inner.open.Len() > 0 {
			w.block("> " + strings.ReplaceAll(inner.done("\n\n"), "\n", "\n> "))
		}
	case e.is(tabular):
		w.table(i)
	default:
		w.inside(i)
	}
}

// inside writes a node's children, or its name if they have nothing to say.
func (w *markdown) inside(i int) {
	blocks, open := len(w.blocks), w.open.Len()
	for child := range w.t.children(i) {
		w.node(child)
	}
	if name := w.t.entries[i].Name; blocks == len(w.blocks) && open == w.open.Len() && w.t.showsName(i) {
		w.inline(escape(name), name)
	}
}

func (w *markdown) flatten(i int, linked bool) string {
	inner := &markdown{t: w.t, flat: true, linked: linked || w.linked}
	inner.inside(i)
	return inner.done(" ")
}

func (w *markdown) code(text string) {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unprintable(r) {
			return -1
		}
		return r
	}, text)
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	switch {
	case strings.TrimSpace(text) == "":
	case strings.Contains(text, "\n") && !w.flat:
		fence := strings.Repeat("`", max(longest+1, 3))
		w.block(fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence)
	case longest > 0 || strings.Contains(text, "|") && w.flat || strings.HasSuffix(w.open.String(), "`"):
		w.inline(escape(text), text)
	default:
		w.inline("`"+oneLine(text)+"`", text)
	}
}

func (w *markdown) list(list int) {
	var items []string
	for child := range w.t.children(list) {
		inner := &markdown{t: w.t, lists: w.lists + 1}
		inner.node(child)
		text := inner.done("\n")
		if text == "" {
			continue
		}
		marker := "- "
		if w.t.entries[list].State&Ordered != 0 {
			marker = strconv.Itoa(len(items)+1) + ". "
		}
		items = append(items, marker+strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(marker))))
	}
	w.block(strings.Join(items, "\n"))
}

func (w *markdown) table(table int) {
	g := w.t.grid(table)
	if g.width == 0 {
		w.inside(table)
		return
	}
	w.block(escape(w.t.entries[table].Name))
	cells := g.headers(w.t)
	for column := range cells {
		cells[column] = escape(cells[column])
	}
	rows := []string{"| " + strings.Join(cells, " | ") + " |", "|" + strings.Repeat(" --- |", g.width)}
	for _, row := range g.body {
		for column := range cells {
			if cells[column] = ""; row.first(column) > 0 {
				cells[column] = w.flatten(row[column], false)
			}
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
	}
	if w.block(strings.Join(rows, "\n")); g.truncated {
		w.block("(The rest of this table is left out.)")
	}
}

// escape makes one line of text that means nothing to Markdown.
func escape(text string) string {
	text = oneLine(strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unprintable(r) {
			return -1
		}
		return r
	}, text))
	afterDigits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	var escaped strings.Builder
	for i, r := range text {
		next := text[i+utf8.RuneLen(r):]
		switch {
		case strings.ContainsRune("\\`*_[]<>|~#", r),
			i == 0 && strings.ContainsRune("+-=", r),
			r == '&' && next != "" && next[0] != ' ',
			i == afterDigits && i > 0 && (r == '.' || r == ')') && (next == "" || next[0] == ' '):
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// linkable leaves out the addresses that run code or hold a document.
func linkable(url string) bool {
	scheme, _, absolute := strings.Cut(strings.ToLower(url), ":")
	switch scheme {
	case "http", "https", "mailto", "tel", "ftp", "file":
		return true
	}
	return url != "" && (!absolute && !strings.Contains(url, "&") || url[0] == '/')
}

func destination(url string) string {
	var safe strings.Builder
	for _, b := range []byte(url) {
		if b <= ' ' || b >= 0x7f || strings.IndexByte("()<>\\|`\"", b) >= 0 {
			fmt.Fprintf(&safe, "%%%02X", b)
		} else {
			safe.WriteByte(b)
		}
	}
	return safe.String()
}
