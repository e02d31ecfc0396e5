package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type language string

// In the compiled language, dora's nodes are in Rust.
const compiled, python language = "go", "python"

func (l language) title() string {
	if l == compiled {
		return "Go against dora's Rust"
	}
	return "Python against Python"
}

type system string

const dora, usual, direct, bare system = "dora", "default", "direct", "bare"

func (s system) title() string {
	return map[system]string{dora: "dora", usual: "AgentKit", direct: "AgentKit direct", bare: "Bare socket"}[s]
}

// usualQueue is the default of both dora and AgentKit.
const usualQueue, deepQueue = 10, 10_000

const sender, relay, receiver = "sender", "relay", "receiver"

// side is one of those compared.
type side struct {
	language language
	system   system
}

// setup is a chain of nodes on one side.
type setup struct {
	side
	roles []string
	queue int
	// pool is the bytes of shared memory that dora's sender needs.
	pool int
	// profile starts the file name of each Go node's CPU profile.
	profile string
}

// doraPool is what a dora node has unless told otherwise.
const doraPool = 8 << 20

// program returns the command line of a node.
func (l *lab) program(s setup, role, dir string) []string {
	sdk := string(s.system)
	if s.system == usual || s.system == direct {
		sdk = "agentkit"
	}
	switch {
	case s.language == python:
		return []string{l.source("bench/dora/python/node.py"), sdk, role, dir}
	case s.system == dora:
		return []string{l.rustNode(), sdk, role, dir}
	case l.profiles != "" && s.profile != "":
		return []string{filepath.Join(l.dir, "gonode"), sdk, role, dir, filepath.Join(l.profiles, s.profile+"-"+role+".prof")}
	}
	return []string{filepath.Join(l.dir, "gonode"), sdk, role, dir}
}

// dataflow is the same file for dora and AgentKit, but for one key on each side.
func (l *lab) dataflow(s setup, dir string) ([]byte, error) {
	type keys = map[string]any
	var nodes []keys
	for i, role := range s.roles {
		program := l.program(s, role, dir)
		node := keys{"id": role, "path": program[0], "args": "'" + strings.Join(program[1:], "' '") + "'"}
		if role != receiver {
			node["outputs"] = []string{"data"}
		}
		if role != sender {
			input := keys{"source": s.roles[i-1] + "/data", "queue_size": s.queue}
			if s.system == direct {
				input["transport"] = "direct"
			}
			node["inputs"] = keys{"data": input}
		} else if s.system == dora && s.pool > doraPool {
			node["shared_memory_pool_size"] = s.pool
		}
		nodes = append(nodes, node)
	}
	return json.Marshal(keys{"nodes": nodes})
}

// commands returns what runs a setup. The caller closes their ExtraFiles.
func (l *lab) commands(s setup, dir string) ([]*exec.Cmd, error) {
	if s.system == bare {
		return l.bareCommands(s, dir)
	}
	file := filepath.Join(dir, "dataflow.yml")
	text, err := l.dataflow(s, dir)
	if err == nil {
		err = os.WriteFile(file, text, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("write the dataflow: %w", err)
	}
	if s.system == dora {
		return []*exec.Cmd{exec.Command(l.python(), filepath.Join(l.venv, "bin", "dora"), "run", file)}, nil
	}
	return []*exec.Cmd{exec.Command(filepath.Join(l.dir, "agentkit"), "run", file)}, nil
}

func (l *lab) bareCommands(s setup, dir string) (commands []*exec.Cmd, err error) {
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	for role, link := range map[string]*os.File{sender: near, receiver: far} {
		program := l.program(s, role, dir)
		if s.language == python {
			program = append([]string{l.python()}, program...)
		}
		command := exec.Command(program[0], program[1:]...)
		command.ExtraFiles = []*os.File{link}
		commands = append(commands, command)
	}
	return commands, nil
}
