package learn

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An input is a value of the goal. It is written only if something uses it.
type input struct {
	// given is what the lesson calls it, if it is named.
	given, name string
	value       any
	named, used bool
	// guess is its name if no step suggests a better.
	guess string
}

var (
	quoted = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"([^"]+)"|“([^”]+)”|‘([^’]+)’|「([^」]+)」|『([^』]+)』|(?:^|\s)'([^']+)'(?:$|[\s.,;:!?])`)
	})
	address = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`https?://[!#-&(-;=?-~]*[\w/=#-]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+`)
	})
)

// findInputs lists the values that might be inputs: the named ones, then those that the goal shows.
func (d *draft) findInputs() {
	for _, name := range sortedKeys(d.Inputs) {
		if v := d.Inputs[name]; v != nil && v != "" {
			d.addInput(&input{given: name, value: v, named: true})
		}
	}
	guess := func(v any, name string) {
		taken := slices.ContainsFunc(d.inputs, func(in *input) bool { return spell(in.value) == spell(v) })
		if !taken && !tiny(spell(v)) && len(d.inputs) < 2*maxInputs {
			d.addInput(&input{guess: name, value: v})
		}
	}
	rest := address().ReplaceAllStringFunc(d.Goal, func(found string) string {
		if strings.Contains(found, "://") {
			guess(found, "url")
		} else {
			guess(found, "email")
		}
		return " "
	})
	for _, groups := range quoted().FindAllStringSubmatch(d.Goal, maxInputs) {
		if text := strings.Join(groups[1:], ""); !d.surroundsInput(text) {
			guess(text, "text")
		}
	}
	rest = quoted().ReplaceAllString(rest, " ")
	for _, span := range numerals(rest) {
		if n, ok := parseNumber(rest[span[0]:span[1]]); ok {
			v, _ := plain(n)
			guess(v, "number")
		}
	}
	for _, s := range d.steps {
		if !s.is("type", "select") || s.Secrets != nil {
			continue
		}
		entered, _ := s.Params["option"].([]any)
		for _, v := range append(slices.Clone(entered), s.Params["text"], s.Params["option"]) {
			if text, _ := v.(string); holds(d.Goal, text) && !d.surroundsInput(text) {
				guess(text, "text")
			}
		}
	}
}

// surroundsInput reports whether text holds a named input, which an input for all of it would hide.
func (d *draft) surroundsInput(text string) bool {
	return slices.ContainsFunc(d.inputs, func(in *input) bool {
		return in.named && spell(in.value) != text && !tiny(spell(in.value)) && holds(text, spell(in.value))
	})
}

func (d *draft) addInput(in *input) {
	in.name = fmt.Sprintf("input_%d", len(d.inputs))
	if i := slices.IndexFunc(d.inputs, func(other *input) bool { return reflect.DeepEqual(other.value, in.value) }); i >= 0 {
		d.warn("the inputs %.40q and %.40q have the same value, so check which is used where", d.inputs[i].given, in.given)
	}
	d.inputs = append(d.inputs, in)
}

// inputFor returns the input that has just this value, at a parameter of this name.
// A tiny value counts only if it was named, and the key or its being the only one confirms it.
func (d *draft) inputFor(v any, key string) (found *input) {
	for _, in := range d.inputs {
		_, isNumber := number(v)
		n, spelt := parseNumber(spell(in.value))
		same := reflect.DeepEqual(in.value, v) || spell(v) != "" && spell(v) == spell(in.value) || isNumber && spelt && spell(n) == spell(v)
		_, isBool := v.(bool)
		switch {
		case !same:
		case in.named && in.given == key:
			return in
		case found == nil && (!isBool && (spell(v) == "" || !tiny(spell(v))) || in.named && d.timesSent(v) <= 1):
			found = in
		}
	}
	return found
}

func (d *draft) timesSent(v any) (times int) {
	for _, s := range d.steps {
		for key, sent := range s.Params {
			if !s.dead && !isSetting(s, key) && (reflect.DeepEqual(sent, v) || spell(v) != "" && spell(sent) == spell(v)) {
				times++
			}
		}
	}
	return times
}

// as returns the input as an expression of v's type.
func (in *input) as(v any) formula {
	f := formula{{input: in}}
	_, wantsNumber := number(v)
	if text, isText := in.value.(string); isText && wantsNumber {
		return numeric(f, text)
	}
	return f
}

// numeric turns an expression that gave text into one that gives the number.
func numeric(f formula, text string) formula {
	if strings.Contains(text, ",") {
		f = f.within("replace(", `, ",", "")`)
	}
	return f.within("float(", ")")
}
