package skill

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"agentkit/core/catalog"
	"agentkit/core/trigger"
	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
	"agentkit/internal/yamlfile"
)

const maxIDLength = 100

var schemaVersions = []string{"1", "1.0", "1.1"}

// Known is what a skill is checked against.
type Known struct {
	// Actions includes those of core.
	Actions []catalog.Action
	// Unchecked names the nodes whose actions are not known yet. Any action of theirs passes.
	Unchecked []string
	// Outputs holds every "node/output". If it is nil, sources are not checked.
	Outputs []string
	// Kinds holds the kind of every node by its id, and "" for a program.
	Kinds map[string]string
}

// Load reads and checks the skill file at path. The skill is nil if any of the
// problems is an error.
func Load(path string, known Known) (*Skill, Problems) {
	doc, reading := yamlfile.Read(path)
	return load(path, doc, reading, known)
}

// Parse is like [Load], for what a file at path would hold.
func Parse(path string, text []byte, known Known) (*Skill, Problems) {
	doc, reading := yamlfile.Parse(text)
	return load(path, doc, reading, known)
}

func load(path string, doc *yamlfile.Document, reading []yamlfile.Problem, known Known) (*Skill, Problems) {
	l := &loader{
		report:  report{file: path, doc: doc, stepAt: map[string]string{}, wrong: map[string]bool{}},
		known:   known,
		skill:   &Skill{File: path, reserved: map[string]bool{secretName: true, stateName: true}},
		names:   names{types: map[string]*schema.Schema{}},
		stepIDs: map[string]place{},
		begun:   map[string]*step{},
		schemas: map[reflect.Type]*schema.Schema{},
	}
	if doc == nil {
		l.addReading(reading, false)
		return nil, l.sorted()
	}
	l.readFile(reading)
	l.addReading(reading, true)
	problems := l.sorted()
	if problems.Failed() {
		return nil, problems
	}
	l.skill.text = doc.Text()
	l.skill.SHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(l.skill.text)))
	slices.Sort(l.skill.actions)
	l.skill.actions = slices.Compact(l.skill.actions)
	return l.skill, problems
}

// A loader holds what is known while a file is being checked.
type loader struct {
	report
	known Known
	skill *Skill
	// names are the variables at the point that the loader has reached.
	names names
	// stepIDs holds the first place of every step id, and begun the steps read so far.
	stepIDs map[string]place
	begun   map[string]*step
	schemas map[reflect.Type]*schema.Schema
}

func (l *loader) readFile(reading []yamlfile.Problem) {
	tree, ok := l.doc.Value.(map[string]any)
	if !ok {
		l.errorf(nil, `a skill file starts with keys, and lists its steps under "workflow:"`)
		return
	}
	if tree["nodes"] != nil && tree["workflow"] == nil {
		l.errorf(nil, `this looks like a dataflow file: a skill lists its steps under "workflow:"`)
		return
	}
	maps.DeleteFunc(tree, func(key string, _ any) bool { return strings.HasPrefix(key, "x-") })
	workflow, finally := place{"workflow"}, place{"finally"}
	if count := l.survey(workflow, tree["workflow"]) + l.survey(finally, tree["finally"]); count > maxSteps {
		l.errorf(workflow, "the skill has %d steps, and the limit is %d", count, maxSteps)
		return
	}
	l.addReading(reading, false)

	spec := decode[fileSpec](l, nil, tree)
	if spec.SchemaVersion != "" && !slices.Contains(schemaVersions, spec.SchemaVersion) {
		l.errorf(place{"schema_version"}, `%.40q is not supported: this build reads "1.0" and "1.1"`, spec.SchemaVersion)
	}
	l.readID(spec.SkillID)
	l.skill.Name, l.skill.Description = cmp.Or(spec.Name, l.skill.ID), spec.Description
	l.skill.Unaccepted, l.skill.Heal = spec.Accepted != nil && !*spec.Accepted, spec.Heal
	l.readTrigger(tree["trigger"])
	l.readInputs(tree["inputs"])
	if steps, given := tree["workflow"]; given {
		l.skill.workflow = l.readSteps(workflow, steps, 0)
	}
	l.readCriteria(tree["success_criteria"])
	if steps, isList := tree["finally"].([]any); len(steps) > 0 || !isList && tree["finally"] != nil {
		l.merge(errorName, errorSchema())
		l.skill.finally = l.readSteps(finally, tree["finally"], 0)
	}
}

// survey notes the ids in a list of steps, and returns how many steps it holds.
func (l *loader) survey(at place, tree any) int {
	entries, _ := tree.([]any)
	count := len(entries)
	for i, entry := range entries {
		keys, _ := entry.(map[string]any)
		if id, _ := textOf(keys["step_id"]); id != "" {
			l.stepAt[at.item(i).key()], l.skill.reserved[id] = id, true
			if l.stepIDs[id] == nil {
				l.stepIDs[id] = at.item(i)
			}
		}
		count += l.survey(at.item(i).in("steps"), keys["steps"])
	}
	return count
}

func (l *loader) readID(given string) {
	base := filepath.Base(l.file)
	id := cmp.Or(given, strings.TrimSuffix(base, filepath.Ext(base)))
	if err := CheckID(id); err != nil {
		l.errorf(place{"skill_id"}, "%v", err)
	}
	l.skill.ID = id
}

// CheckID says why a skill cannot have an id.
func CheckID(id string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if id == "" || len(id) > maxIDLength || strings.ContainsFunc(id, odd) || strings.ContainsAny(id[:1], "-.") {
		return fmt.Errorf("%.80q cannot be a skill's id: set one of at most %d letters, digits, -, _ and . that starts with no . or -", id, maxIDLength)
	}
	return nil
}

func (l *loader) readTrigger(tree any) {
	at := place{"trigger"}
	if kind, isText := textOf(tree); isText {
		tree = map[string]any{"type": kind}
	}
	spec, problems := value.NewCodec[trigger.Spec]().FromTree(tree)
	if problems == nil {
		problems = spec.Check()
	}
	l.errors(at, problems)
	for _, doubt := range spec.Warnings() {
		l.add(at.in(doubt.Path...), 0, true, doubt.Message)
	}
	l.skill.Trigger = spec
	keys, _ := tree.(map[string]any)
	if source, _ := textOf(keys["source"]); source != "" {
		l.checkSource(at.in("source"), source)
	}
	if kind, _ := textOf(keys["type"]); kind == trigger.Event {
		l.skill.reserved[eventName], l.names.types[eventName] = true, nil
	}
}

func (l *loader) checkSource(at place, source string) {
	const events = graph.Core + "/" + graph.Events
	node, output, _ := strings.Cut(source, "/")
	switch {
	case node == "" || output == "":
		l.errorf(at, "write a source as node/output, not %.80q%s", source, suggest.Hint(source, l.known.Outputs))
	case l.known.Outputs == nil, source == events, slices.Contains(l.known.Outputs, source), slices.Contains(l.known.Unchecked, node):
	default:
		l.errorf(at, "unknown source %.80q%s", source, suggest.Hint(source, slices.Concat(l.known.Outputs, []string{events})))
	}
}

// decode reports the mistakes in a mapping, and returns the keys that are right.
func decode[T any](l *loader, at place, tree any) (spec T) {
	t := reflect.TypeFor[T]()
	if l.schemas[t] == nil {
		l.schemas[t] = schema.For(t)
	}
	checked, problems := schema.Check(l.schemas[t], tree)
	l.errors(at, problems)
	data, err := json.Marshal(checked)
	if err == nil {
		err = json.Unmarshal(data, &spec)
	}
	if err != nil {
		l.errorf(at, "%v", err)
	}
	return spec
}

// textOf returns a scalar of the file as it is written.
func textOf(tree any) (string, bool) {
	switch tree := tree.(type) {
	case string:
		return tree, true
	case schema.Plain:
		return string(tree), true
	}
	return "", false
}
