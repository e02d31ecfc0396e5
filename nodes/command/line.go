package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
	"agentkit/nodes/internal/offered"
)

// line is a command's program and arguments, with places for values.
type line struct {
	args   [][]piece
	params map[string]param
	schema *schema.Schema
}

// piece is a part of an argument. At most one of its fields is set.
type piece struct{ literal, param, secret string }

func compile(c command) (*line, error) {
	if len(c.Run) == 0 || c.Run[0] == "" {
		return nil, errors.New("it names no program; write run: [PROGRAM, ARGUMENT, ...]")
	}
	if c.Timeout <= 0 {
		return nil, errors.New("its timeout must be above zero")
	}
	if ext := strings.ToLower(filepath.Ext(c.Run[0])); len(c.Params) > 0 && (ext == ".bat" || ext == ".cmd") {
		return nil, errors.New("a batch file cannot take parameters, because cmd.exe would read them as commands")
	}
	l := &line{params: c.Params}
	names := slices.Sorted(maps.Keys(c.Params))
	unused := slices.Clone(names)
	for i, text := range c.Run {
		arg := split(text)
		for _, p := range arg {
			switch {
			case i == 0 && p.literal == "":
				return nil, errors.New("the program itself cannot be filled in; write one command for each program")
			case p.param != "" && !slices.Contains(names, p.param):
				return nil, fmt.Errorf("{{%s}} is not listed under params%s", p.param, suggest.Hint(p.param, names))
			}
			unused = slices.DeleteFunc(unused, func(name string) bool { return name == p.param })
		}
		l.args = append(l.args, arg)
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf(`parameter %q is not used; write "{{%[1]s}}" in run`, unused[0])
	}
	var err error
	l.schema, err = offered.Params(c.Params)
	return l, err
}

// split finds {{NAME}} and {{secret.NAME}}. Other braces, as in docker's {{.Names}}, are the program's.
func split(text string) (pieces []piece) {
	start := 0
	for at := 0; at < len(text); at++ {
		if !strings.HasPrefix(text[at:], "{{") {
			continue
		}
		inside, _, closed := strings.Cut(text[at+2:], "}}")
		name, isSecret := strings.CutPrefix(strings.TrimSpace(inside), "secret.")
		if !closed || !isName(name) {
			continue
		}
		if at > start {
			pieces = append(pieces, piece{literal: text[start:at]})
		}
		if isSecret {
			pieces = append(pieces, piece{secret: name})
		} else {
			pieces = append(pieces, piece{param: name})
		}
		start = at + len(inside) + len("{{}}")
		at = start - 1
	}
	if start < len(text) {
		pieces = append(pieces, piece{literal: text[start:]})
	}
	return pieces
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// fill returns exactly one argument for each that the owner wrote.
func (l *line) fill(params map[string]json.RawMessage, secret func(name string) (string, error)) ([]string, error) {
	values, err := l.check(params)
	if err != nil {
		return nil, err
	}
	var args []string
	optionsEnded := false
	for _, pieces := range l.args {
		arg := ""
		for _, p := range pieces {
			text := p.literal + values[p.param]
			if p.secret != "" {
				if text, err = secret(p.secret); err != nil {
					return nil, err
				}
			}
			arg += text
		}
		if len(pieces) > 0 && pieces[0].param != "" && strings.HasPrefix(arg, "-") && !optionsEnded {
			// The dash is that of the first value that is not empty, or follows empty ones.
			first := pieces[max(0, slices.IndexFunc(pieces, func(p piece) bool { return p.param == "" || values[p.param] != "" }))]
			if p := l.params[first.param]; !p.AllowDash && len(p.Enum) == 0 {
				return nil, fmt.Errorf(`%s: the argument would start with "-" and be taken for an option; to permit that, put "--" before it in run, or set allow_dash`, pieces[0].param)
			}
		}
		optionsEnded = optionsEnded || slices.Equal(pieces, []piece{{literal: "--"}})
		args = append(args, arg)
	}
	return args, nil
}

// check returns the text of every parameter, with defaults filled in.
func (l *line) check(params map[string]json.RawMessage) (map[string]string, error) {
	given := map[string]any{}
	for name, raw := range params {
		var err error
		if given[name], err = value.FromJSON(raw).View(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	checked, problems := schema.Check(l.schema, given)
	if err := value.Join(problems); err != nil {
		return nil, err
	}
	fields, _ := checked.(map[string]any)
	values := map[string]string{}
	for name, v := range fields {
		if values[name] = fmt.Sprint(v); strings.ContainsRune(values[name], 0) {
			return nil, fmt.Errorf("%s: an argument cannot hold a NUL character", name)
		}
		if number, ok := v.(float64); ok {
			values[name] = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return values, nil
}
