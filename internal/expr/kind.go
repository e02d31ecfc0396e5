package expr

import "agentkit/internal/schema"

// A kind is a JSON type, in which integers and other numbers are one.
type kind string

const (
	unknown kind = ""
	boolean kind = "boolean"
	number  kind = "number"
	text    kind = "string"
	list    kind = "array"
	object  kind = "object"
)

func kindOf(s *schema.Schema) kind {
	if s == nil {
		return unknown
	}
	switch k := kind(s.Type); k {
	case boolean, number, text, list, object:
		return k
	case "integer":
		return number
	default:
		return unknown
	}
}

func (k kind) schema() *schema.Schema { return &schema.Schema{Type: string(k)} }

// String names the kind within a sentence.
func (k kind) String() string {
	switch k {
	case boolean:
		return "true or false"
	case list:
		return "a list"
	case object:
		return "an object"
	default:
		return "a " + string(k)
	}
}

// builtinResult returns the kind that a builtin gives whatever its arguments are.
func builtinResult(name string) kind {
	switch name {
	case "all", "none", "any", "one", "hasPrefix", "hasSuffix":
		return boolean
	case "len", "count", "abs", "ceil", "floor", "round", "int", "float", "mean", "median",
		"indexOf", "lastIndexOf", "log2":
		return number
	case "string", "type", "trim", "trimPrefix", "trimSuffix", "upper", "lower", "replace",
		"repeat", "join", "toJSON", "toBase64", "fromBase64":
		return text
	case "filter", "map", "split", "splitAfter", "keys", "values", "sort", "sortBy", "uniq", "concat", "flatten":
		return list
	}
	return unknown
}
