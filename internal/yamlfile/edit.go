package yamlfile

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// ErrLayout is the error of an edit that cannot be made without changing something else.
var ErrLayout = errors.New("it is written in a way that cannot be edited in place, such as through an anchor")

// Text returns the file as UTF-8, with "\n" for each line break.
func (d *Document) Text() string { return strings.Join(d.lines, "\n") }

// Written is like [Parse], but leaves each ${VAR} as that text. It returns nil for a file with problems.
func Written(text string) *Document {
	d, problems := parse([]byte(text), func(name string) (string, bool) { return "${" + name + "}", true })
	if slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning }) {
		return nil
	}
	return d
}

// Replace returns a document from [Written] with another value for the key at path, and all
// else as it is. The value comes in both styles: on one line, and as the lines of a block.
func (d *Document) Replace(path []string, flow string, block []string) (*Document, error) {
	key, row := path[len(path)-1], d.Line(path...)-1
	line, start := d.lines[row], len(strings.Join(d.lines[:row], "\n"))+min(row, 1)
	text := d.Text()
	var tries []string
	for _, column := range occurrences(line, key) {
		rest := strings.TrimLeft(line[column+len(key):], `"' `)
		if !strings.HasPrefix(rest, ":") {
			continue
		}
		rest = strings.TrimLeft(rest[1:], " ")
		from := start + len(line) - len(rest)
		switch {
		case strings.HasPrefix(rest, "{"):
			tries = append(tries, text[:from]+flow+text[from+flowLength(text[from:]):])
		case strings.HasPrefix(rest, "*"):
			tries = append(tries, text[:from]+flow+text[from+strings.IndexAny(rest+" ", " ,}"):])
		default:
			tries = append(tries, d.withBlock(row, column, block))
		}
	}
	return d.firstThatHolds(tries, path[:len(path)-1], []string{flow}, func(parent any, values []any) any {
		if keys, ok := parent.(map[string]any); ok {
			keys[key] = values[0]
		}
		return parent
	})
}

// withBlock replaces the lines below a key. Their whole-line comments stay, at the top.
func (d *Document) withBlock(row, column int, block []string) string {
	end, indent := row+1, 0
	for i := row + 1; i < len(d.lines); i++ {
		if content := strings.TrimLeft(d.lines[i], " "); content != "" && content[0] != '#' {
			depth := len(d.lines[i]) - len(content)
			if depth <= column {
				break
			}
			if end = i + 1; indent == 0 {
				indent = depth
			}
		}
	}
	comments := slices.DeleteFunc(slices.Clone(d.lines[row+1:end]), func(line string) bool { return !isComment(line) })
	return strings.Join(slices.Concat(d.lines[:row+1], comments, prefixed(strings.Repeat(" ", indent), block), d.lines[end:]), "\n")
}

// InsertBefore is like [Document.Replace], and puts items of one line each ahead of the list item at path.
func (d *Document) InsertBefore(path, items []string) (*Document, error) {
	row := d.Line(path...) - 1
	line, above := d.lines[row], row
	for above > 0 && isComment(d.lines[above-1]) {
		above--
	}
	dash := line[:len(line)-len(strings.TrimLeft(line, " "))] + "- "
	tries := []string{strings.Join(slices.Concat(d.lines[:above], prefixed(dash, items), d.lines[above:]), "\n")}
	for _, column := range occurrences(line, "{") {
		longer := line[:column] + strings.Join(items, ", ") + ", " + line[column:]
		tries = append(tries, strings.Join(slices.Concat(d.lines[:row], []string{longer}, d.lines[row+1:]), "\n"))
	}
	index, _ := strconv.Atoi(path[len(path)-1])
	return d.firstThatHolds(tries, path[:len(path)-1], items, func(parent any, values []any) any {
		list, _ := parent.([]any)
		return slices.Insert(list, min(index, len(list)), values...)
	})
}

// firstThatHolds returns the first try whose tree is d's, but for what change makes of the
// value at path with the given texts. The tries can thus be guesses.
func (d *Document) firstThatHolds(tries, path, texts []string, change func(old any, values []any) any) (*Document, error) {
	var values []any
	for _, text := range texts {
		value := Written(text)
		if value == nil {
			return nil, errors.New("the new value is not valid YAML")
		}
		values = append(values, value.Value)
	}
	want := changed(d.root.value(nil, new([]Problem)), path, func(old any) any { return change(old, values) })
	for _, text := range tries {
		if edited := Written(text); edited != nil && reflect.DeepEqual(edited.Value, want) {
			return edited, nil
		}
	}
	return nil, ErrLayout
}

func changed(tree any, path []string, change func(any) any) any {
	if len(path) == 0 {
		return change(tree)
	}
	switch tree := tree.(type) {
	case map[string]any:
		tree[path[0]] = changed(tree[path[0]], path[1:], change)
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(tree) {
			tree[i] = changed(tree[i], path[1:], change)
		}
	}
	return tree
}

// flowLength returns the length of the {...} that text starts with.
func flowLength(text string) int {
	depth, quote, last := 0, byte(0), byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && strings.IndexByte("{[,:", last) >= 0:
			quote = c
		case c == '#' && (text[i-1] == ' ' || text[i-1] == '\n'):
			i += strings.IndexByte(text[i:]+"\n", '\n')
			continue
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		if i < len(text) && text[i] != ' ' && text[i] != '\n' {
			last = text[i]
		}
	}
	return len(text)
}

// occurrences returns the first few places of part in a line, since each costs a parse.
func occurrences(line, part string) (columns []int) {
	for from := 0; len(columns) < 32; {
		at := strings.Index(line[from:], part)
		if at < 0 {
			break
		}
		columns, from = append(columns, from+at), from+at+len(part)
	}
	return columns
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " "), "#") }

func prefixed(prefix string, lines []string) []string {
	longer := make([]string, len(lines))
	for i, line := range lines {
		longer[i] = prefix + line
	}
	return longer
}
