package graph

import (
	"maps"
	"slices"
)

// rootRefusal returns what to do about a root key of dora's that is not
// supported, or "" for any other key.
func rootRefusal(key string) string {
	switch key {
	case "type_rules":
		return "convert between types with a node of kind map, or leave the ports out of input_types and output_types"
	case "deploy", "_unstable_deploy":
		return "set deploy on each node that needs it; a YAML anchor can share it"
	case "communication":
		return "remove it, since nodes always talk through the flow's own bus"
	case "_unstable_debug":
		return "remove it, since a flow can always be inspected"
	}
	return ""
}

// programRefusal is like rootRefusal, for dora's other ways to say what a node runs.
func programRefusal(key string) string {
	switch key {
	case "operator", "operators":
		return "make each operator a node of its own, with path"
	case "custom":
		return "put path, args, inputs and outputs directly in the node"
	case "ros2":
		return "run a ROS 2 client as a node, with path or kind: exec"
	case "hub":
		return "install the program with build, and name it with path"
	case "git":
		return "clone the repository with build, and name the program with path"
	case "module":
		return "list the module's nodes in this file; YAML anchors can share their settings"
	}
	return ""
}

// companionOf returns the key that a key of dora's goes with, or "".
func companionOf(key string) string {
	switch key {
	case "branch", "tag", "rev":
		return "git"
	case "params":
		return "module"
	}
	return ""
}

func nodeRefusal(key string) string {
	switch key {
	case "branch", "tag", "rev":
		return programRefusal("git")
	case "params":
		return "use config or env"
	case "pattern":
		return "use an action for a request and its result"
	case "output_metadata", "output_framing", "shared_memory_pool_size", "path_sha256":
		return "remove it"
	case "_unstable_deploy":
		return "use deploy"
	}
	return programRefusal(key)
}

func deployRefusal(key string) string {
	switch key {
	case "labels", "distribute":
		return "name the node's machine with deploy.machine"
	}
	return ""
}

// refuse reports the keys of a mapping that have a refusal, and takes them out.
func (l *loader) refuse(at place, mapping map[string]any, refusal func(key string) string) {
	keys := slices.Sorted(maps.Keys(mapping))
	for _, key := range keys {
		advice := refusal(key)
		if advice == "" {
			continue
		}
		delete(mapping, key)
		if head := companionOf(key); head == "" || !slices.Contains(keys, head) {
			l.errorf(at.in(key), "this key of dora's is not supported: %s", advice)
		}
	}
}

// refuseHostEnv reports dora's way of reading the environment, and takes it out.
func (l *loader) refuseHostEnv(at place, mapping map[string]any) {
	env, _ := mapping["env"].(map[string]any)
	for _, name := range l.flow.doc.Keys(at.in("env").full()...) {
		if value, _ := env[name].(map[string]any); value["__dora_env"] != nil {
			l.errorf(at.in("env", name), "__dora_env is not supported: write ${%v}", value["__dora_env"])
			delete(env, name)
		}
	}
}
