package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// These stand for $$ and $PPID, which the interpreter would take from the host.
	pidVariable, parentVariable = "KSH_PID", "KSH_PPID"
	// meter is a command that only ends with the status that it is given.
	meter = "sh.meter"
)

// parse reads a line, and rewrites what the interpreter offers no handler for: the expansions
// that it takes from the host, and the statements that run no command, and so escape the limits.
func parse(line string) (*syntax.File, error) {
	script, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, fmt.Errorf("syntax error: %w", err)
	}
	var statements []*syntax.Stmt
	documents := map[*syntax.Word]bool{}
	syntax.Walk(script, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			statements = append(statements, n)
		case *syntax.Redirect:
			documents[n.Hdoc] = true
		case *syntax.ParamExp:
			switch {
			case n.Excl:
				err = errors.New("${!NAME} is not simulated")
			case n.Param == nil:
			case n.Param.Value == "$":
				n.Short, n.Param.Value = false, pidVariable
			case n.Param.Value == "PPID":
				n.Param.Value = parentVariable
			}
		case *syntax.ArithmExp:
			syntax.Walk(n, renameParent)
		case *syntax.Word:
			if !documents[n] {
				escapeTildes(n)
			}
		}
		return true
	})
	for _, statement := range statements {
		addMeter(statement)
	}
	return script, err
}

func renameParent(n syntax.Node) bool {
	if lit, ok := n.(*syntax.Lit); ok && lit.Value == "PPID" {
		lit.Value = parentVariable
	}
	return true
}

// escapeTildes keeps ~NAME as it is. It may be anywhere in a word, since braces and colons can start one.
func escapeTildes(word *syntax.Word) {
	for _, part := range word.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok || !strings.Contains(lit.Value, "~") {
			continue
		}
		var text []byte
		escaped := false
		for i, c := range []byte(lit.Value) {
			if rest := lit.Value[i+1:]; c == '~' && !escaped && rest != "" && rest[0] != '/' {
				text = append(text, '\\')
			}
			text, escaped = append(text, c), c == '\\' && !escaped
		}
		lit.Value = string(text)
	}
}

// addMeter makes sure that a statement, or each turn of a loop, runs a command.
func addMeter(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case nil, *syntax.Block, *syntax.Subshell, *syntax.BinaryCmd, *syntax.IfClause:
		return
	case *syntax.WhileClause:
		command.Do = slices.Insert(command.Do, 0, meterStatement())
		return
	case *syntax.ForClause:
		command.Do = slices.Insert(command.Do, 0, meterStatement())
		return
	case *syntax.CallExpr:
		if len(command.Args) > 0 && command.Args[0].Lit() != "" {
			return
		}
	}
	statement.Cmd = &syntax.Block{Stmts: []*syntax.Stmt{meterStatement(), {Cmd: statement.Cmd}}}
}

// meterStatement returns `sh.meter $? && :`, which keeps $? and does not trip `set -e`.
func meterStatement() *syntax.Stmt {
	call := func(words ...syntax.WordPart) *syntax.Stmt {
		command := &syntax.CallExpr{}
		for _, word := range words {
			command.Args = append(command.Args, &syntax.Word{Parts: []syntax.WordPart{word}})
		}
		return &syntax.Stmt{Cmd: command}
	}
	status := &syntax.ParamExp{Short: true, Param: &syntax.Lit{Value: "?"}}
	return &syntax.Stmt{Cmd: &syntax.BinaryCmd{Op: syntax.AndStmt, X: call(&syntax.Lit{Value: meter}, status), Y: call(&syntax.Lit{Value: ":"})}}
}
