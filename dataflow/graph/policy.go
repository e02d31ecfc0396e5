package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/internal/schema"
	"agentkit/internal/secret"
	"agentkit/internal/suggest"
)

// Policy is the file's word on which actions may be performed. The gate applies it.
type Policy struct {
	Allow         []Rule              `json:"allow" doc:"Changes that callers other than the owner may make without asking."`
	AllowCritical []Rule              `json:"allow_critical" doc:"Critical actions that need no approval."`
	Ask           []Rule              `json:"ask" doc:"Actions that always need approval."`
	Deny          []Rule              `json:"deny" doc:"Actions that are never performed."`
	Secrets       map[string][]string `json:"secrets" doc:"For each secret that a model may type, the sites, and apps as app:PACKAGE or app:/PATH, where it may."`
}

// SitesFor returns where a model may use a secret, whose name ignores case.
func (p Policy) SitesFor(secret string) (sites []string) {
	for name, granted := range p.Secrets {
		if strings.EqualFold(name, secret) {
			sites = append(sites, granted...)
		}
	}
	return sites
}

// Rule is a set of globs, all of which a call must match. An empty one matches anything.
type Rule struct {
	Action string `json:"action" required:"true" doc:"A glob over node.action."`
	Skill  string `json:"skill" doc:"A glob over the skill's id."`
	Step   string `json:"step" doc:"A glob over the step's id."`
	Caller string `json:"caller" doc:"A glob over the caller's name."`
}

// ruleFields is a Rule without its methods.
type ruleFields Rule

// JSONSchema lets a rule be written as its action alone.
func (Rule) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "string"}, schema.For(reflect.TypeFor[ruleFields]())}}
}

// UnmarshalJSON reads either form.
func (r *Rule) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &r.Action) == nil {
		return nil
	}
	return json.Unmarshal(text, (*ruleFields)(r))
}

// Matches reports whether the rule covers a call, given as a Rule of plain names.
func (r Rule) Matches(call Rule) bool {
	return matches(r.Action, call.Action) && matches(r.Skill, call.Skill) && matches(r.Step, call.Step) && matches(r.Caller, call.Caller)
}

func matches(glob, name string) bool {
	ok, _ := path.Match(glob, name) // Check has refused a bad glob
	return glob == "" || ok && name != ""
}

// Check says why a rule is malformed.
func (r Rule) Check() error {
	if r.Action == "" {
		return errors.New("the action is empty; write * for every action")
	}
	for _, glob := range []string{r.Action, r.Skill, r.Step, r.Caller} {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("%q is not a valid pattern: * stands for any text, and [ needs its ]", glob)
		}
	}
	return nil
}

// checkReach notices a rule that matches nothing, since a misspelt deny denies nothing.
func (f *Flow) checkReach(rule Rule) error {
	nodeGlob, _, dotted := strings.Cut(rule.Action, ".")
	// What core and programs offer is not known here.
	open := func(id string) bool { return matches(nodeGlob, id) && (dotted || strings.Contains(nodeGlob, "*")) }
	var actions []string
	for _, node := range f.Nodes {
		if node.Declared == nil && open(node.ID) {
			return nil
		}
		for _, action := range node.Declared.GetActions() {
			actions = append(actions, node.ID+"."+action.GetName())
		}
	}
	if open(Core) || slices.ContainsFunc(actions, func(name string) bool { return matches(rule.Action, name) }) {
		return nil
	}
	return fmt.Errorf("%q matches no action%s", rule.Action, suggest.Hint(rule.Action, actions))
}

func (l *loader) checkPolicy() {
	policy := l.flow.Policy
	for name, sites := range policy.Secrets {
		if err := secret.CheckName(name); err != nil {
			l.errorf(root("policy", "secrets", name), "%v", err)
		} else if len(sites) == 0 || slices.ContainsFunc(sites, func(site string) bool { return !secret.IsPlace(site) }) {
			l.errorf(root("policy", "secrets", name), "list hosts, with no scheme or path, or whole package names or programs' paths, as in [mail.example.com, \"*.example.org\", \"app:com.example.mail\", \"app:/usr/bin/mail\"]")
		}
	}
	for key, rules := range map[string][]Rule{"allow": policy.Allow, "allow_critical": policy.AllowCritical, "ask": policy.Ask, "deny": policy.Deny} {
		for i, rule := range rules {
			at := root("policy", key, strconv.Itoa(i))
			if l.wrong[at.key()] {
				continue
			}
			if err := rule.Check(); err != nil {
				l.errorf(at, "%v", err)
			} else if err := l.flow.checkReach(rule); err != nil {
				l.add(at, 0, true, err.Error())
			}
		}
	}
}

// Retention says how much of the journal is kept.
type Retention struct {
	MaxAge  time.Duration
	MaxSize int64
}

type journalSpec struct {
	MaxAge  *duration `json:"max_age" doc:"How long a run is kept. The default is 720h."`
	MaxSize string    `json:"max_size" doc:"The size past which the oldest runs go. The default is 256MB."`
}

func (l *loader) readJournal(spec journalSpec) {
	keep := Retention{MaxAge: 30 * 24 * time.Hour, MaxSize: 256 << 20}
	if spec.MaxAge != nil {
		if keep.MaxAge = time.Duration(*spec.MaxAge); keep.MaxAge == 0 {
			l.errorf(root("journal", "max_age"), "must be more than 0")
		}
	}
	if spec.MaxSize != "" {
		var ok bool
		if keep.MaxSize, ok = parseSize(spec.MaxSize); !ok {
			l.errorf(root("journal", "max_size"), "%.80q is not a size: write it like 50MB or 1GB", spec.MaxSize)
		}
	}
	l.flow.Journal = keep
}
