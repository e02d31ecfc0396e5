package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

// document parses the one document in text.
func (b *builder) document(text string, d *Document) (root *node, problem *Problem) {
	// The parser dereferences nil on some malformed input.
	defer func() {
		if recover() != nil {
			root, problem = nil, problemf(0, "the file is not valid YAML")
		}
	}()
	if problem := screenText(text); problem != nil {
		return nil, problem
	}
	tokens := tokenize(text)
	if problem := screen(tokens, d); problem != nil {
		return nil, problem
	}
	b.shorten(tokens)
	file, err := parser.Parse(fillEmpty(tokens), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxProblem(err, d)
	}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if root != nil {
			return nil, secondDocument(doc.Body.GetToken().Position.Line)
		}
		if root = b.build(doc.Body, 1, 0); b.fatal != nil {
			return nil, b.fatal
		}
	}
	if root == nil {
		return nil, problemf(0, "the file is empty, or holds only comments")
	}
	return root, nil
}

// tokenize stops at the first mistake, which the last token then describes.
func tokenize(text string) token.Tokens {
	// The scanner refuses a tab on an otherwise empty line, which YAML allows.
	lines := strings.Split(maskText(text), "\n")
	for i, line := range lines {
		if strings.Trim(line, " \t") == "" && strings.Contains(line, "\t") {
			lines[i] = ""
		}
	}
	var s scanner.Scanner
	s.Init(strings.Join(lines, "\n"))
	var tokens token.Tokens
	for {
		more, err := s.Scan()
		tokens.Add(more...)
		if err != nil {
			return tokens
		}
	}
}

// fillEmpty writes out the null of an empty list item, and of an anchor that ends
// the file. The parser would take the next key for the item's value.
func fillEmpty(tokens token.Tokens) token.Tokens {
	var filled token.Tokens
	var dash, last *token.Token
	addNull := func() {
		filled.Add(token.New("null", "null", &token.Position{Line: last.Position.Line, Column: last.Position.Column + 2}))
	}
	anchorName := false
	for _, t := range tokens {
		if t.Type == token.CommentType {
			continue
		}
		if dash != nil && t.Position.Column <= dash.Position.Column {
			addNull()
			dash = nil
		}
		anchorName = last != nil && last.Type == token.AnchorType
		if t.Type == token.SequenceEntryType {
			dash = t
		} else if t.Type != token.AnchorType && !anchorName {
			dash = nil
		}
		filled.Add(t)
		last = t
	}
	if anchorName {
		addNull()
	}
	return filled
}

func secondDocument(line int) *Problem {
	return problemf(line, `a second YAML document starts here, but the file must hold one: remove the "---" or "..." line above`)
}

// shorten moves long text out of the tokens. The parser copies every enclosing
// key into each node, so long keys would cost it gigabytes.
func (b *builder) shorten(tokens token.Tokens) {
	b.long = map[*token.Token]string{}
	for _, t := range tokens {
		if len(t.Value) > 8 && isScalar(t) {
			b.long[t], t.Value = t.Value, "_"
			if t.Indicator != token.QuotedScalarIndicator {
				t.Type = token.StringType
			}
		}
	}
}

func isScalar(t *token.Token) bool {
	return t.Type != token.InvalidType && (t.Indicator == token.NotIndicator || t.Indicator == token.QuotedScalarIndicator)
}

// textOf returns the text of a scalar as the file has it.
func (b *builder) textOf(t *token.Token) string {
	text, ok := b.long[t]
	if !ok {
		text = t.Value
	}
	return strings.Map(unmask, text)
}

func syntaxProblem(err error, d *Document) *Problem {
	located, ok := errors.AsType[interface {
		error
		GetMessage() string
		GetToken() *token.Token
	}](err)
	if !ok || located.GetToken() == nil {
		return problemf(0, "the file is not valid YAML")
	}
	line := min(located.GetToken().Position.Line, len(d.lines)-1)
	// The parser often notices only on the line after the mistake.
	for _, near := range []int{line, line - 1, line + 1} {
		if cause := lookalike(d.text(near)); cause != "" {
			return problemf(near, "this line has %s", cause)
		}
	}
	return problemf(line, "%s", explain(fmt.Sprintf("%.100s", strings.Map(unmask, located.GetMessage()))))
}

// explain adds the usual fix to a message of the parser.
func explain(message string) string {
	has := func(part string) bool { return strings.Contains(message, part) }
	switch {
	case has("tab character"), has("\t"):
		return tabMessage
	case has("mapping value is not allowed"):
		return `a second ": " in one value: put the value in quotes, or indent the next line like its neighbours`
	case has("end character of"):
		return "a quote that opens here is never closed"
	case has("escape"):
		return escapeMessage
	case has("']'"), has("'}'"), has("flow map"):
		return fmt.Sprintf("not valid YAML (%s): close every [ and {, and quote a value in them that holds any of , : [ ] { }", message)
	case has("reserved character"), has("alias"), has("header"):
		return fmt.Sprintf("not valid YAML (%s): quote a value that starts with any of @ ` * & | >", message)
	}
	return fmt.Sprintf(`not valid YAML (%s): check the indentation, that each key has ": " after it, and that a quoted value is quoted whole`, message)
}
