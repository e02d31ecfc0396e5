package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

func kindsVerb() *cobra.Command {
	kinds := builtInKinds()
	names := slices.Sorted(maps.Keys(kinds))
	return &cobra.Command{
		Use:               "kinds [KIND]",
		Short:             "List the built-in node kinds, or show one's config, ports and actions",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				describe := kinds[args[0]]
				if describe == nil {
					return badInput(fmt.Errorf("there is no kind %q%s", args[0], suggest.Hint(args[0], names)))
				}
				kind := newKindView(describe(&pb.Setup{}))
				return report(cmd, kind, kind.String())
			}
			var all []kindView
			var rows [][]string
			for _, name := range names {
				kind := newKindView(kinds[name](&pb.Setup{}))
				all, rows = append(all, kind), append(rows, []string{name, kind.Description})
			}
			return report(cmd, all, table("", rows))
		},
	}
}

type kindView struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Config      json.RawMessage  `json:"config"`
	Inputs      []portView       `json:"inputs"`
	Outputs     []portView       `json:"outputs"`
	AnyInputs   bool             `json:"any_inputs"`
	AnyOutputs  bool             `json:"any_outputs"`
	Actions     []catalog.Action `json:"actions"`
}

type portView struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

func newKindView(d *pb.Description) kindView {
	kind := kindView{
		Name: d.GetKind(), Description: d.GetSummary(), Config: catalog.RawSchema(d.GetConfigSchema()),
		Inputs: portViews(d.GetInputs()), Outputs: portViews(d.GetOutputs()),
		AnyInputs: d.GetAnyInputs(), AnyOutputs: d.GetAnyOutputs(), Actions: []catalog.Action{},
	}
	for _, action := range d.GetActions() {
		kind.Actions = append(kind.Actions, catalog.Describe(action.GetName(), action))
	}
	return kind
}

func portViews(ports []*pb.Port) []portView {
	views := []portView{}
	for _, port := range ports {
		views = append(views, portView{Name: port.GetName(), Description: port.GetSummary(), Schema: catalog.RawSchema(port.GetSchema())})
	}
	return views
}

func (k kindView) String() string {
	text := k.Name + ": " + k.Description + "\n"
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			text += "\n" + title + "\n" + table("  ", rows)
		}
	}
	section("Config", configRows("", parseSchema(k.Config)))
	section("Inputs", portRows(k.Inputs, k.AnyInputs, "Whatever the file wires."))
	section("Outputs", portRows(k.Outputs, k.AnyOutputs, "Whatever the file lists under outputs."))
	section("Actions", actionRows(k.Actions))
	return text
}

func portRows(ports []portView, open bool, note string) (rows [][]string) {
	for _, port := range ports {
		spec := parseSchema(port.Schema)
		kind := schema.Name(spec)
		var fields []string
		for _, field := range schema.List(spec) {
			fields = append(fields, field.Name)
		}
		if len(fields) > 0 {
			kind += " {" + strings.Join(fields, ", ") + "}"
		}
		rows = append(rows, []string{port.Name, kind, port.Description})
	}
	if open {
		rows = append(rows, []string{"NAME", "any", note})
	}
	return rows
}

// maxChoicesWidth keeps one long list of choices from pushing every description off the screen.
const maxChoicesWidth = 32

func fieldRow(name, kind, text string) []string {
	if len(kind) > maxChoicesWidth && strings.Contains(kind, "|") {
		kind, text = "choice", text+". Takes "+kind
	}
	return []string{name, kind, text}
}

// configRows describes each field of a config, and below it the fields that it holds.
func configRows(prefix string, spec *schema.Schema) (rows [][]string) {
	for _, field := range schema.List(spec) {
		rows = append(rows, fieldRow(prefix+field.Name, field.Type, about(field)))
		if field.Inner != nil {
			rows = append(rows, configRows(prefix+field.Prefix, field.Inner)...)
		}
	}
	return rows
}

func about(field schema.Entry) string {
	if field.Required {
		return field.Description + " (required)"
	} else if field.Default != "" {
		return field.Description + " (default: " + field.Default + ")"
	}
	return field.Description
}

// parseSchema takes a schema that it cannot read for one that says nothing.
func parseSchema(text json.RawMessage) *schema.Schema {
	if spec, err := schema.Parse(string(text)); err == nil {
		return spec
	}
	return new(schema.Schema)
}
