package screen

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/scalar"
)

const maxOptions = 100

// optionNames is one text or a list of them.
type optionNames []string

// JSONSchema also takes a number, which a template may give. That choice is wrapped so
// that it ranks after text, and an unquoted 03 stays as it was written.
func (optionNames) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{
		{Type: "string"},
		{Type: "array", Items: &schema.Schema{Type: "string"}, MaxItems: new(maxOptions)},
		{AnyOf: []*schema.Schema{{Type: "number"}}},
	}}
}

func (o *optionNames) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("[")) {
		*o = optionNames{scalar.Text(text)}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(o))
}

func (o optionNames) String() string {
	quoted := make([]string, len(o))
	for i, name := range o {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}

type selectParams struct {
	Target Target      `json:"target" required:"true" doc:"A list or a drop-down"`
	Option optionNames `json:"option" required:"true" doc:"An option's name or value, or a list of them"`
	Patience
}

func (a *Actor) selectOptions(ctx context.Context, p selectParams) (Result, error) {
	if err := p.Target.check("target"); err != nil {
		return Result{}, err
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var list *uitree.Node
	var chosen []*uitree.Node
	var custom *dropDown
	before, err := a.persist(ctx, seekToAct(p.Timeout, &p.Target), func(tree *uitree.Tree) (err error) {
		if list, err = a.locate(ctx, tree, p.Target); err != nil {
			return err
		}
		if lists := meant(tree, list, isList); len(lists) == 1 {
			list = lists[0]
		} else if len(lists) > 1 {
			return uitree.Refuse(uitree.Ambiguous, "%s stands for %d lists: %s", tree.Describe(list.ID), len(lists), listed(tree, lists))
		}
		if err := enabled(tree, list); err != nil {
			return err
		}
		if custom = nil; isNativeList(list) {
			chosen, err = a.choose(ctx, tree, list, p.Option)
			return err
		}
		custom = &dropDown{actor: a, before: tree, control: list, selectParams: p}
		return custom.begin(ctx)
	})
	if err != nil {
		return Result{}, Classify(err)
	}
	if custom != nil {
		return custom.finish(ctx)
	}
	result, after := a.conclude(ctx, before, list)
	result.Element.foundBy(&p.Target)
	for _, option := range chosen {
		if now, shown := after.Node(option.ID), after.Node(list.ID); now != nil && shown != nil && now.State&uitree.Selected == 0 && (option.Name == "" || !sameName(shown.Value, option.Name)) {
			return result, notKept(before, option.Name, shown)
		}
	}
	return result, nil
}

func notKept(tree *uitree.Tree, option string, list *uitree.Node) error {
	shows := "does not show it as selected"
	if list.Value != "" {
		shows = "shows " + quote(list.Value)
	}
	return node.Errorf(node.Business, "%s was chosen, but %s %s", quote(option), tree.Describe(list.ID), shows)
}

// choose sets the selection of a list that is the platform's own.
func (a *Actor) choose(ctx context.Context, tree *uitree.Tree, list *uitree.Node, names optionNames) (chosen []*uitree.Node, err error) {
	// Most lists of a desktop do not say that they take several, so there only the outcome tells.
	if len(names) != 1 && list.State&uitree.Multiselectable == 0 && (!isDesktop(tree) || list.Role != "listBox") {
		return nil, uitree.Refuse(uitree.Malformed, "%s takes exactly one option", tree.Describe(list.ID))
	}
	options := below(tree, list, isOption)
	var ids []uitree.ID
	var shown optionNames
	for _, name := range names {
		option, err := pick(tree, list, options, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, option.ID) {
			chosen, ids, shown = append(chosen, option), append(ids, option.ID), append(shown, cmp.Or(option.Name, tree.Text(option.ID)))
		}
	}
	if err := a.reveal(ctx, list); err != nil {
		return nil, err
	}
	if a.words.in(shown...) {
		if err := require(ctx, "option "+shown.String()+" of ", tree, list); err != nil {
			return nil, err
		}
	}
	return chosen, a.screen.Choose(ctx, list.ID, ids)
}

// called returns the options with a name, or failing that with such a value.
func called(tree *uitree.Tree, options []*uitree.Node, name string) (found []*uitree.Node) {
	for _, fits := range [...]func(*uitree.Node) bool{
		func(n *uitree.Node) bool { return sameName(n.Name, name) },
		func(n *uitree.Node) bool { return n.Value == name && name != "" },
		func(n *uitree.Node) bool { return len(n.Children) > 0 && sameName(tree.Text(n.ID), name) },
	} {
		for _, option := range options {
			if fits(option) {
				found = append(found, option)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// pick returns the one enabled option that is called name.
func pick(tree *uitree.Tree, list *uitree.Node, options []*uitree.Node, name string) (*uitree.Node, error) {
	switch found := called(tree, options, name); {
	case len(found) == 1:
		return found[0], enabled(tree, found[0])
	case len(found) > 1:
		return nil, uitree.Refuse(uitree.Ambiguous, "%d options are called %s: %s", len(found), quote(name), listed(tree, found))
	case len(options) == 0:
		return nil, uitree.Refuse(uitree.NotFound, "%s shows no options", tree.Describe(list.ID))
	}
	return nil, uitree.Refuse(uitree.NotFound, "there is no option %s among %s", quote(name), listed(tree, options))
}
