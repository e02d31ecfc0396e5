package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentkit/internal/home"
	"agentkit/internal/service"
)

// passedFlags are the flags that `service install` passes on to the verb in its unit.
type passedFlags []*passedFlag

// passedFlag has its own verb check each value, and keeps the value as it was typed.
type passedFlag struct {
	pflag.Value
	original *pflag.Flag
	verbs    []string
	typed    []string
}

func (f *passedFlag) Set(text string) error {
	f.typed, f.original.Changed = append(f.typed, text), true
	return f.Value.Set(text)
}

// borrow gives to the flags that it lacks of these verbs.
func (p *passedFlags) borrow(to *cobra.Command, verbs ...*cobra.Command) {
	for _, verb := range verbs {
		verb.Flags().VisitAll(func(flag *pflag.Flag) {
			if have := to.Flags().Lookup(flag.Name); have != nil {
				if passed, ok := have.Value.(*passedFlag); ok {
					passed.verbs = append(passed.verbs, verb.Name())
				}
			} else if flag.Name != "stop-after" {
				passed, copied := &passedFlag{Value: flag.Value, original: flag, verbs: []string{verb.Name()}}, *flag
				copied.Value, *p = passed, append(*p, passed)
				to.Flags().AddFlag(&copied)
			}
		})
	}
}

// onlyFor reports whether a flag was given that no other verb has.
func (p *passedFlags) onlyFor(verb string) bool {
	return slices.ContainsFunc(*p, func(f *passedFlag) bool { return len(f.typed) > 0 && slices.Equal(f.verbs, []string{verb}) })
}

// to returns the given flags as arguments of a verb that runs in another folder.
func (p *passedFlags) to(verb string, system service.System) (args []string, err error) {
	for _, f := range *p {
		name := "--" + f.original.Name
		for _, text := range f.typed {
			switch kind, _ := pflag.UnquoteUsage(f.original); {
			case !slices.Contains(f.verbs, verb):
				return nil, fmt.Errorf("%s is a flag of `%s`, and this service would run `%s`", name, f.verbs[0], verb)
			case text != "" && (kind == "FILE" || kind == "DIR"):
				if text, err = filepath.Abs(text); err != nil {
					return nil, err
				}
				if _, err := os.Stat(text); err != nil && system == service.Live {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				text = system.Inside(text)
			case showsPassword(kind, text):
				return nil, fmt.Errorf("%s holds a password, and every user can read a unit; write {{secret.NAME}} in its place, and put NAME=the password in %s",
					name, home.Service.Secrets())
			}
			if text != "" && text == f.original.NoOptDefVal {
				args = append(args, name)
			} else {
				args = append(args, name+"="+text)
			}
		}
	}
	return args, nil
}

// showsPassword reports whether the value of a flag of this kind has a password that is not a secret's name.
func showsPassword(kind, text string) bool {
	if strings.HasSuffix(kind, "PASSWORD") {
		text += "@"
	}
	return strings.Count(text, "@") > strings.Count(text, "}}@")
}
