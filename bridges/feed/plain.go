package feed

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// plain returns the words of a piece of HTML on one line, cut to most characters.
// What only looks like a tag, as in Vec<T>, stays.
func plain(markup string, most int) string {
	var text strings.Builder
	hidden := false
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		switch token := tokens.Token(); {
		case kind == html.CommentToken || kind == html.DoctypeToken:
		case token.DataAtom == atom.Script || token.DataAtom == atom.Style:
			hidden = kind == html.StartTagToken
		case hidden:
		case kind == html.TextToken:
			text.WriteString(token.Data)
		case token.DataAtom == 0 && !strings.ContainsAny(token.Data, ":-"):
			text.WriteString(raw)
		case !isInline(token.DataAtom):
			text.WriteByte(' ')
		}
	}
	text.Write(tokens.Raw()) // a "<" that opened no tag
	words := []rune(strings.Join(strings.Fields(strings.Map(printable, text.String())), " "))
	if len(words) > most {
		return string(words[:most-1]) + "…"
	}
	return string(words)
}

func isInline(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.Abbr, atom.B, atom.Code, atom.Em, atom.Font, atom.I, atom.Mark, atom.S, atom.Small, atom.Span,
		atom.Strong, atom.Sub, atom.Sup, atom.U:
		return true
	}
	return false
}

// printable drops the characters that XML forbids and a terminal would obey.
func printable(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r >= 0x7f && r <= 0x9f || r == 0xFFFE || r == 0xFFFF {
		return -1
	}
	return r
}
