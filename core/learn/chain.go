package learn

// chainKey is the parameter by which a screen's action looks for its target in a picture.
const chainKey = "fallback_chain"

// keepChain gives a step the chain that it needed, where that came from its node's config.
func (s *step) keepChain() {
	if !s.screen || s.Params[chainKey] != nil || s.schema == nil || s.schema.Properties[chainKey] == nil {
		return
	}
	switch textAt(s.Result, "perception") {
	case "ocr":
		s.Params[chainKey] = []any{"tree", "ocr"}
	case "vision":
		s.Params[chainKey] = []any{"tree", "ocr", "vision"}
	}
}
