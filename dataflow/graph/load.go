package graph

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/yamlfile"
)

const (
	maxNodes = 1000
	// maxPorts is the most inputs, and the most outputs, of one node.
	maxPorts = 256
	// maxConfig is in bytes of JSON.
	maxConfig = 256 << 10
	// minHealthCheckInterval keeps the supervisor from spinning.
	minHealthCheckInterval = 10 * time.Millisecond
)

// Load reads and checks the dataflow file at path. The flow is nil if any of the
// problems is an error.
//
// For each needed kind that the file has no node of, one is added, with the kind as its id.
func Load(path string, kinds Kinds, needed ...string) (*Flow, Problems) {
	return LoadWith(nil, path, kinds, needed...)
}

// LoadWith is [Load] that also finds the claims that overlap without being equal.
func LoadWith(overlap Overlap, path string, kinds Kinds, needed ...string) (*Flow, Problems) {
	return load(&Flow{given: path, overlap: overlap}, kinds, needed...).outcome()
}

func (l *loader) outcome() (*Flow, Problems) {
	problems := l.sorted()
	if problems.Failed() {
		return nil, problems
	}
	return l.flow, problems
}

// Salvage is [Load] for making hardware safe, which a mistake elsewhere in the file
// must not prevent. Its flow holds the nodes that can still be opened as their author
// meant, remote ones too. They may be wired to nodes that it lacks, so it cannot be run.
func Salvage(path string, kinds Kinds) (*Flow, Problems) {
	l := load(&Flow{given: path}, kinds)
	problems := l.sorted()
	l.flow.Nodes = nil
	for _, d := range l.drafts {
		sound := d.Declared != nil && len(d.Declared.Problems) == 0
		if d.Path != "" {
			sound = !slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning && (p.Node == d.ID || p.Node == "") })
		}
		if sound && !d.configUnsure && !d.machineUnsure {
			l.flow.Nodes = append(l.flow.Nodes, d.Node)
		}
	}
	return l.flow, problems
}

func addNeeded(tree any, needed []string) {
	keys, _ := tree.(map[string]any)
	for _, kind := range needed {
		nodes, listed := keys["nodes"].([]any)
		has := func(node any) bool {
			keys, _ := node.(map[string]any)
			return fmt.Sprint(keys["kind"]) == kind
		}
		if listed && !slices.ContainsFunc(nodes, has) {
			keys["nodes"] = append(nodes, map[string]any{"id": kind, "kind": kind})
		}
	}
}

// load fills in a flow from the file that it was given.
func load(f *Flow, kinds Kinds, needed ...string) *loader {
	f.Here = Local
	l := newLoader(f, kinds)
	var err error
	if f.File, err = filepath.Abs(f.given); err != nil {
		l.errorf(root(), "cannot find the current folder: %v", err)
		return l
	}
	f.Dir = filepath.Dir(f.File)
	l.lock = sync.OnceValues(func() (*Lock, error) { return ReadLock(LockFile(f.File)) })

	doc, reading := yamlfile.Read(f.given)
	if f.doc = doc; doc == nil {
		for _, p := range reading {
			l.add(root(), p.Line, false, p.Message)
		}
		return l
	}
	if addNeeded(doc.Value, needed); l.readFile(reading) {
		l.checkGraph()
		l.chooseOnHubLoss()
		l.checkBackpressure()
		l.checkPolicy()
		l.checkVision()
		l.checkDesktop()
		l.checkPrograms(true)
	}
	l.addWarnings(reading)
	return l
}

// checkGraph makes all the checks that a machine repeats on its part.
func (l *loader) checkGraph() {
	l.connect()
	l.declare()
	l.checkEdges()
	l.checkAllClaims()
	l.checkMachines()
}

// A loader holds what is known while a file is being checked.
type loader struct {
	*report
	kinds  Kinds
	types  typeCache
	drafts []*draft
	byID   map[string]*draft
	// anonymous records that a node has no usable id, so a source may mean it.
	anonymous bool
	// part and site are nil for a file.
	part *Part
	site *Site
	// lock is nil for a part.
	lock func() (*Lock, error)
}

func newLoader(f *Flow, kinds Kinds) *loader {
	return &loader{report: newReport(f), kinds: kinds, byID: map[string]*draft{}, types: newTypeCache()}
}

// A draft is a node that may have mistakes. It records what they leave unknown,
// so that one mistake is not reported again as its consequences.
type draft struct {
	*Node
	spec nodeSpec
	// placed is what a [Part] adds to the entry.
	placed partNode
	// misspelt holds the absent keys that the entry's unknown keys seem to mean.
	misspelt map[string]bool
	// config is as written, since only the node's kind can say what its types are.
	config any
	// checkedConfig holds the parts of config that are right.
	checkedConfig map[string]any
	// shared records that another node has the same id.
	shared bool
	// These record that a part of the entry could not be read whole.
	configUnsure, inputsUnsure, outputsUnsure, machineUnsure bool
	// portsUnsure records that the node's kind could not say what its ports are.
	portsUnsure bool
}

// readFile fills in the flow and its nodes from the document. It reports false
// if the file is too far from a dataflow file to go on.
func (l *loader) readFile(reading []yamlfile.Problem) bool {
	tree, ok := l.flow.doc.Value.(map[string]any)
	if !ok {
		l.errorf(root(), `a dataflow file starts with keys, and lists its nodes under "nodes:"`)
		return false
	}
	entries, _ := tree["nodes"].([]any)
	if len(entries) > maxNodes {
		l.errorf(root("nodes"), "the flow has %d nodes, and the limit is %d", len(entries), maxNodes)
		return false
	}
	maps.DeleteFunc(tree, func(key string, _ any) bool { return strings.HasPrefix(key, "x-") })
	fileSchema := schema.For(reflect.TypeFor[fileSpec]())
	for i, entry := range entries {
		l.drafts = append(l.drafts, l.newDraft(i, entry, schema.Fields(fileSchema.Properties["nodes"].Items)))
	}
	l.addErrors(reading)
	l.refuse(root(), tree, rootRefusal)
	l.refuseHostEnv(root(), tree)
	for i, d := range l.drafts {
		entry, _ := entries[i].(map[string]any)
		deploy, _ := entry["deploy"].(map[string]any)
		l.refuse(d.at(), entry, nodeRefusal)
		l.refuse(d.at("deploy"), deploy, deployRefusal)
		l.refuseHostEnv(d.at(), entry)
	}

	checked, problems := schema.Check(fileSchema, tree)
	for _, p := range problems {
		l.errorf(l.placeOf(p.Path), "%s", p.Message)
	}
	var spec fileSpec
	if err := recode(checked, &spec); err != nil {
		l.errorf(root(), "%v", err)
		return false
	}
	l.readRoot(spec)
	keys, _ := checked.(map[string]any)
	entries, _ = keys["nodes"].([]any)
	for i, d := range l.drafts {
		d.spec = spec.Nodes[i]
		d.checked, _ = entries[i].(map[string]any)
		l.readNode(d, spec.Env)
		l.flow.Nodes = append(l.flow.Nodes, d.Node)
	}
	l.indexIDs()
	return true
}

func recode(tree, into any) error {
	data, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// newDraft takes from an entry what is needed before its keys are checked.
func (l *loader) newDraft(index int, value any, known []string) *draft {
	entry, _ := value.(map[string]any)
	d := &draft{
		Node:     &Node{entry: []string{"nodes", strconv.Itoa(index)}, folder: l.flow.Dir},
		misspelt: map[string]bool{},
		config:   entry["config"],
	}
	if l.part != nil {
		d.placed, d.folder = l.part.Nodes[index], l.site.Programs
	}
	d.Line = l.flow.doc.Line(d.entry...)
	switch id := entry["id"].(type) {
	case string:
		d.ID = id
	case schema.Plain:
		d.ID = string(id)
	}
	for key := range entry {
		word, _, _ := strings.Cut(key, ":")
		meant, near := suggest.Nearest(word, known)
		if _, present := entry[meant]; near && !present && nodeRefusal(key) == "" {
			d.misspelt[meant] = true
		}
	}
	delete(entry, "config")
	return d
}

// placeOf finds the node, if any, that a path from the root leads into.
func (l *loader) placeOf(path []string) place {
	if len(path) >= 2 && path[0] == "nodes" {
		if i, err := strconv.Atoi(path[1]); err == nil && i >= 0 && i < len(l.drafts) {
			return l.drafts[i].at(path[2:]...)
		}
	}
	return root(path...)
}

// addErrors reports each error in the YAML once, however many aliases lead to it.
func (l *loader) addErrors(reading []yamlfile.Problem) {
	seen := map[Problem]bool{}
	for _, p := range reading {
		if p.Warning {
			continue
		}
		at := l.placeOf(p.Path)
		l.wrong[at.key()] = true
		if at.node != nil && len(at.path) > 0 && at.path[0] == "config" {
			index, _ := strconv.Atoi(at.node.entry[1])
			l.drafts[index].configUnsure = true
		}
		if once := (Problem{Line: p.Line, Message: p.Message}); !seen[once] {
			seen[once] = true
			l.add(at, p.Line, false, p.Message)
		}
	}
}

// addWarnings reports the YAML's warnings, except on lines where an error says more.
func (l *loader) addWarnings(reading []yamlfile.Problem) {
	for _, p := range reading {
		if p.Warning && !slices.ContainsFunc(l.problems, func(other Problem) bool { return other.Line == p.Line }) {
			l.add(l.placeOf(p.Path), p.Line, true, p.Message)
		}
	}
}

func (l *loader) readRoot(spec fileSpec) {
	f := l.flow
	if f.Name = spec.Name; f.Name == "" {
		f.Name = defaultName(f.File)
	} else if err := checkFlowName(f.Name); err != nil {
		l.errorf(root("name"), "%v", err)
	}
	if spec.Nodes != nil && len(spec.Nodes) == 0 && l.part == nil {
		l.errorf(root("nodes"), "the list is empty: a flow needs at least one node")
	}
	if interval := spec.HealthCheckInterval; interval != nil {
		if f.HealthCheckInterval = time.Duration(*interval); f.HealthCheckInterval < minHealthCheckInterval {
			l.errorf(root("health_check_interval"), "must be at least %v", minHealthCheckInterval)
		}
	}
	f.Policy = spec.Policy
	f.ExitWhenNodesFinish, f.strictTypes = spec.ExitWhenNodesFinish, spec.StrictTypes
	l.checkEnv(root("env"), spec.Env)
	l.readJournal(spec.Journal)
}
