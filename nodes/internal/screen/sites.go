package screen

import (
	"context"
	"net/url"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/bridges/web"
	"agentkit/dataflow/node"
)

// mayHaveSecret keeps a secret that a model types to the sites that the owner granted
// it for. What counts is the field's own frame, which is what gets the keys.
func mayHaveSecret(ctx context.Context, tree *uitree.Tree, field *uitree.Node) error {
	sites := node.SecretSites(ctx)
	if len(sites) == 0 {
		return nil
	}
	// From any other field it could be read back, a character short and so unmasked.
	if field.Role != "passwordInput" {
		return uitree.Refuse(uitree.Forbidden, "a model may type a secret only into a password field, and %s is none", tree.Describe(field.ID))
	}
	document := field
	for document != nil && document.Role != "rootWebArea" {
		document = tree.Parent(document.ID)
	}
	var hosts []web.Host
	for _, site := range sites {
		if host, err := web.ParseHost(site); err == nil {
			hosts = append(hosts, host)
		}
	}
	here := "no site"
	if document != nil {
		if address, err := url.Parse(document.URL); err == nil && address.Host != "" {
			if here = address.Host; web.Allows(hosts, address) {
				return nil
			}
		}
	}
	return uitree.Refuse(uitree.Forbidden, "the secret is granted only for %s, and %s is on %s", strings.Join(sites, " and "), tree.Describe(field.ID), here)
}
