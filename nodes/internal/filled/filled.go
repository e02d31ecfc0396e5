// Package filled completes the templates in a node's config, secrets included.
package filled

import (
	"context"
	"fmt"

	"agentkit/dataflow/node"
	"agentkit/internal/secret"
	"agentkit/internal/template"
)

// Lookup returns the secret that has a name.
type Lookup func(name string) (string, error)

// Secrets looks up the secrets of the node that ctx belongs to.
func Secrets(ctx context.Context) Lookup {
	return func(name string) (string, error) { return node.Secret(ctx, name) }
}

// Text renders a template and puts its secrets in place.
func Text(t *template.Template, vars map[string]any, in template.Context, secrets Lookup) (string, error) {
	rendered, err := t.Render(vars, in)
	if err != nil {
		return "", err
	}
	if text, ok := rendered.(secret.Text); ok {
		return text.Fill(secrets)
	}
	return fmt.Sprint(rendered), nil
}
