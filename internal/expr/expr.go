// Package expr compiles the expressions that users write in dataflow files, and
// checks them against the schemas of their variables.
//
// The language is that of github.com/expr-lang/expr. Values are JSON-like, with
// int for whole numbers and float64 for the others.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"agentkit/internal/schema"
)

const (
	// maxSource is the longest expression, in characters.
	maxSource = 4096
	// maxNesting is the deepest nesting of operations.
	maxNesting = 200
	// memoryBudget is how many values one evaluation may create.
	memoryBudget = 1_000_000
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	source string
	code   *vm.Program
	uses   []string
	result *schema.Schema
	// strict compiles on first use, since few expressions are evidence.
	strict func() (*Program, error)
	paths  func() map[string][]any
}

// Compile checks and compiles source, which may read the given variables. A nil
// or empty schema leaves a variable's type to be found at run time. The error is
// one line, and names the column.
func Compile(source string, vars map[string]*schema.Schema) (*Program, error) {
	return compile(source, vars, false)
}

// CompileCondition is like [Compile], but refuses an expression that is known
// not to give a boolean.
func CompileCondition(source string, vars map[string]*schema.Schema) (*Program, error) {
	return compile(source, vars, true)
}

func compile(source string, vars map[string]*schema.Schema, condition bool) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	if length := utf8.RuneCountInString(source); length > maxSource {
		return nil, fmt.Errorf("the expression has %d characters, and the limit is %d", length, maxSource)
	}
	// The parser is not told of the variables, so that max(max, 1) still calls
	// the builtin.
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, syntaxError(source, err)
	}
	check := typeCheck{vars: vars, used: map[string]bool{}}
	result := check.of(tree.Node)
	if condition {
		check.want(tree.Node, result, "a condition", boolean)
	}
	if check.err != nil {
		return nil, located(source, check.err)
	}
	// Compiling comes before the library's check, whose annotations would make the
	// code assume int or float64 where a value may be either.
	config := untypedConfig(vars)
	code, compileErr := compiler.Compile(tree, config)
	if _, err := checker.Check(tree, config); err != nil {
		return nil, located(source, err)
	}
	if compileErr != nil {
		reason, _, _ := strings.Cut(compileErr.Error(), "\n")
		return nil, errors.New(reason)
	}
	p := &Program{source: source, code: code, uses: slices.Sorted(maps.Keys(check.used)), result: result}
	p.strict, p.paths = sync.OnceValues(p.compileStrict), sync.OnceValue(p.findPaths)
	return p, nil
}

func untypedConfig(vars map[string]*schema.Schema) *conf.Config {
	env := make(types.Map, len(vars))
	for name := range vars {
		env[name] = types.Any
	}
	return conf.New(env)
}

// Eval returns the expression's value, which is JSON-like and finite. A variable
// that is missing from vars is nil.
func (p *Program) Eval(vars map[string]any) (any, error) {
	machine := vm.VM{MemoryBudget: memoryBudget}
	v, err := machine.Run(p.code, vars)
	if err != nil {
		return nil, located(p.source, err)
	}
	budget := memoryBudget
	return jsonValue(v, &budget)
}

// Test evaluates a condition. Any result but a boolean is an error.
func (p *Program) Test(vars map[string]any) (bool, error) {
	v, err := p.Eval(vars)
	if err != nil {
		return false, err
	}
	result, ok := v.(bool)
	if !ok {
		return false, fmt.Errorf("a condition must be true or false, but this gave %s", describeValue(v))
	}
	return result, nil
}

// Uses returns the variables that the expression reads, sorted.
func (p *Program) Uses() []string { return slices.Clone(p.uses) }

// Schema returns the type of the result: boolean, number or string where that is
// certain, and otherwise the empty schema.
func (p *Program) Schema() *schema.Schema {
	switch k := kindOf(p.result); k {
	case boolean, number, text:
		return k.schema()
	default:
		return &schema.Schema{}
	}
}

// located rewrites an error of the library as one line that starts with its place.
func located(source string, err error) error {
	at, ok := errors.AsType[*file.Error](err)
	if !ok {
		return errors.New(plainWords(err.Error()))
	}
	at = at.Bind(file.NewSource(source))
	place := fmt.Sprintf("column %d", at.Column+1)
	if at.Line > 1 {
		place = fmt.Sprintf("line %d, %s", at.Line, place)
	}
	return fmt.Errorf("%s: %s", place, plainWords(at.Message))
}

// plainWords replaces the Go type names in a message of the library.
func plainWords(message string) string {
	return strings.NewReplacer(
		"map[string]interface {}", "object", "[]interface {}", "list", "interface {}", "value",
		"float64", "number", "<nil>", "nil", "\n", `\n`, "\r", `\r`,
		"memory budget exceeded", fmt.Sprintf("the expression makes more than %d values", memoryBudget),
	).Replace(message)
}

func syntaxError(source string, err error) error {
	at, ok := errors.AsType[*file.Error](err)
	if !ok {
		return located(source, err)
	}
	if _, token, found := strings.Cut(at.Message, "unexpected token "); found {
		if _, quoted, found := strings.Cut(token, "("); found {
			token = strings.TrimSuffix(quoted, ")")
		}
		switch token {
		case "EOF":
			at.Message = "the expression ends too soon"
		case `"="`:
			at.Message = `unexpected "=" (compare with ==)`
		default:
			at.Message = "unexpected " + token
		}
	} else if strings.HasPrefix(at.Message, "unrecognized character") && strings.ContainsAny(at.Message, "“”‘’") {
		at.Message += ` (use straight quotes)`
	}
	return located(source, at)
}
