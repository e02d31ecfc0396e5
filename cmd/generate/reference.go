package main

import (
	"fmt"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

const referencePage = "reference.md"

const introduction = `# Node reference

<!-- Generated from the kinds' declarations by "make generate". Do not edit. -->

The config keys, ports and actions of every built-in kind. [Node kinds](nodes.md) says how they behave, and
[the gate](gate.md) what a risk means. A repeatable action is harmless to perform twice.
In a key, NAME is a name that you choose, and [] is each item of a list.
`

// A page is Markdown being written.
type page struct {
	strings.Builder
	// explained holds where the current kind's section lists the fields of an object, by its schema.
	explained map[string]string
}

func reference(kinds []*node.Kind, guides []guide) string {
	var p page
	p.WriteString(introduction)
	var index [][]string
	for _, kind := range kinds {
		index = append(index, []string{fmt.Sprintf("[`%[1]s`](#%[1]s)", kind.Name()), prose(kind.Describe(&pb.Setup{}).GetSummary())})
	}
	p.table(index, "Kind", "Does")
	for _, kind := range kinds {
		p.kind(kind, guides)
	}
	return p.String()
}

func (p *page) kind(kind *node.Kind, guides []guide) {
	d := kind.Describe(&pb.Setup{})
	p.explained = map[string]string{}
	p.paragraph("## " + kind.Name())
	summary := prose(d.GetSummary())
	if links := linksTo(kind.Name(), guides); links != "" {
		summary += " See " + links + "."
	}
	p.paragraph(summary)
	p.table(p.fields("the config", "", parse(d.GetConfigSchema())), "Config key", "Type", "Default", "Meaning")

	offers := survey(kind, guides)
	p.table(p.ports(offers, "input", d.GetAnyInputs(), "Whatever the file wires."), "Input", "Type", "Meaning")
	p.table(p.ports(offers, "output", d.GetAnyOutputs(), "Whatever the file lists under `outputs`."), "Output", "Type", "Meaning")
	for _, o := range offers {
		if o.action != nil {
			p.action(kind.Name(), o)
		}
	}
}

func (p *page) ports(offers []offer, role string, open bool, note string) (rows [][]string) {
	for _, o := range offers {
		if o.role != role {
			continue
		}
		spec := parse(o.port.GetSchema())
		rows = append(rows, []string{code(o.name), schema.Name(spec), sentences(prose(o.port.GetSummary()), o.when)})
		for _, field := range p.fields(code(o.name), o.name+".", spec) {
			rows = append(rows, slices.Delete(field, 2, 3))
		}
	}
	if open {
		rows = append(rows, []string{"`NAME`", "any", note})
	}
	return rows
}

func (p *page) action(kind string, o offer) {
	p.paragraph("### " + kind + "." + o.name)
	traits := "Risk: " + code(catalog.RiskName(o.action.GetRisk()))
	if o.action.GetRepeatable() {
		traits += ", repeatable"
	}
	if timeout := o.action.GetTimeout(); timeout != nil {
		traits += ". Timeout: " + timeout.AsDuration().String()
	}
	p.paragraph(sentences(prose(o.action.GetSummary()), traits, o.when))
	p.table(p.fields("the parameters of "+code(o.name), "", parse(o.action.GetParamsSchema())), "Parameter", "Type", "Default", "Meaning")

	result := parse(o.action.GetResultSchema())
	if len(result.Properties) == 0 && schema.Name(result) != "object" {
		p.paragraph("Result: " + schema.Name(result) + ".")
	} else if place := p.explained[shape(result)]; place != "" && len(result.Properties) > 1 {
		p.paragraph("Result: as in " + place + ".")
		return
	}
	var rows [][]string
	for _, field := range p.fields("the result of "+code(o.name), "", result) {
		rows = append(rows, slices.Delete(field, 2, 3))
	}
	p.table(rows, "Result", "Type", "Meaning")
}

// fields gives a row of name, type, default and meaning for each field of an object, and for the
// fields within. An inner object that the section has listed already is only referred to.
func (p *page) fields(place, prefix string, object *schema.Schema) (rows [][]string) {
	if key := shape(object); len(object.Properties) > 0 && p.explained[key] == "" {
		p.explained[key] = place
	}
	for _, field := range schema.List(object) {
		preset := code(field.Default)
		if field.Required {
			preset = "required"
		}
		row := []string{code(prefix + field.Name), strings.ReplaceAll(field.Type, "|", ", "), preset, prose(field.Description)}
		rows = append(rows, row)
		if field.Inner == nil {
			continue
		}
		if earlier := p.explained[shape(field.Inner)]; earlier != "" {
			row[3] = sentences(row[3], "Fields as in "+earlier)
			continue
		}
		if brief, ok := briefly(field); ok {
			row[3] = sentences(row[3], "Fields: "+brief)
			continue
		}
		within := place
		if _, outer, nested := strings.Cut(place, " in "); nested {
			within = outer
		}
		rows = append(rows, p.fields(code(prefix+field.Name)+" in "+within, prefix+field.Prefix, field.Inner)...)
	}
	return rows
}

// briefly lists the fields within a field on one line, if they have no more than names and types.
func briefly(outer schema.Entry) (string, bool) {
	var parts []string
	for _, field := range schema.List(outer.Inner) {
		if field.Description != "" || field.Default != "" || field.Required {
			return "", false
		}
		kind := field.Type
		if field.Inner != nil && field.Name == outer.Name {
			kind = "the same again"
		} else if field.Inner != nil {
			brief, ok := briefly(field)
			if !ok {
				return "", false
			}
			kind += " with " + brief
		}
		parts = append(parts, code(field.Name)+" ("+kind+")")
	}
	return strings.Join(parts, ", "), true
}

// shape is the same for objects with the same fields, whatever they are for.
func shape(object *schema.Schema) string {
	return schema.Marshal(&schema.Schema{Type: "object", Properties: object.Properties, Required: object.Required})
}

func (p *page) paragraph(text string) { p.WriteString("\n" + text + "\n") }

func (p *page) table(rows [][]string, header ...string) {
	if len(rows) == 0 {
		return
	}
	p.WriteString("\n| " + strings.Join(header, " | ") + " |\n" + strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		for _, cell := range row {
			p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		p.WriteString("|\n")
	}
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// prose keeps a description from being read as markup, outside its code spans.
func prose(text string) string {
	parts := strings.Split(strings.Join(strings.Fields(text), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "](", `]\(`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func sentences(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	for i, part := range parts {
		parts[i] = strings.TrimSuffix(part, ".") + "."
	}
	return strings.Join(parts, " ")
}
