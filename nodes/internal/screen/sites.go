package screen

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/internal/secret"
)

// mayHaveSecret keeps a secret that a model types to the sites and apps that the owner
// granted it for. Of a site, what counts is the field's own frame, which is what gets the keys.
func (a *Actor) mayHaveSecret(ctx context.Context, tree *uitree.Tree, field *uitree.Node) error {
	sites := node.SecretSites(ctx)
	if len(sites) == 0 {
		return nil
	}
	// From any other field it could be read back, a character short and so unmasked.
	if field.Role != "passwordInput" {
		return uitree.Refuse(uitree.Forbidden, "a model may type a secret only into a password field, and %s is none", tree.Describe(field.ID))
	}
	granted := strings.Join(sites, " and ")
	if shared, ok := a.screen.(Shared); ok {
		path := shared.Executable(field.ID)
		if path == "" {
			return uitree.Refuse(uitree.Forbidden, "the secret is granted only for %s, and which program has %s cannot be told", granted, tree.Describe(field.ID))
		} else if !slices.ContainsFunc(sites, func(site string) bool { return namesFile(site, path) }) {
			return uitree.Refuse(uitree.Forbidden, "the secret is granted only for %s, and %s is in %s", granted, tree.Describe(field.ID), quote(secret.AppPrefix+path))
		}
		return nil
	}
	if app := appOf(tree); app != "" {
		if slices.Contains(sites, secret.AppPrefix+app) {
			return nil
		}
		return uitree.Refuse(uitree.Forbidden, "the secret is granted only for %s, and %s is in %s", granted, tree.Describe(field.ID), secret.AppPrefix+clip(app, maxQuoted))
	}
	document := closest(tree, field, func(at *uitree.Node) bool { return at.Role == "rootWebArea" })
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
	return uitree.Refuse(uitree.Forbidden, "the secret is granted only for %s, and %s is on %s", granted, tree.Describe(field.ID), here)
}

// namesFile reports whether a grant is for the program at a path, perhaps by way of a link.
func namesFile(grant, path string) bool {
	named, ok := strings.CutPrefix(grant, secret.AppPrefix)
	if !ok || !filepath.IsAbs(named) {
		return false
	}
	named, err := filepath.EvalSymlinks(named)
	return err == nil && named == path
}

// appOf returns the package of the Android app that a tree shows, or "". What an app
// says of a page in it is its own word, so no site's grant holds there.
func appOf(tree *uitree.Tree) string {
	rest, ok := strings.CutPrefix(tree.Root().URL, "android-app://")
	if !ok || isPage(tree) {
		return ""
	}
	app, _, _ := strings.Cut(rest, "/")
	return app
}
