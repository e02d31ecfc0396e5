package gate

import (
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/internal/secret"
)

// confineSecrets lets a caller that is not trusted use only the secrets that the
// owner granted, and only in an action that keeps them to their sites.
func (c *call) confineSecrets() error {
	names := secret.Names(c.Params)
	params, _ := c.Params.(map[string]any)
	others := maps.Clone(params)
	delete(others, c.action.Declared.GetSecretParam())
	for i, name := range names {
		sites := c.run.gate.Policy().SitesFor(name)
		switch {
		case len(sites) == 0:
			return catalog.Errorf(catalog.Denied, "%s may not use the secret %s; the owner can grant it for a site or an app under policy.secrets", c.caller.Name, name)
		case params == nil || c.action.Declared.GetSecretParam() == "" || secret.Names(others) != nil:
			return catalog.Errorf(catalog.Denied, "%s may only type the secret %s into a screen's field, on %s", c.caller.Name, name, strings.Join(sites, " or "))
		case i > 0:
			sites = slices.DeleteFunc(slices.Clone(sites), func(site string) bool { return !slices.Contains(c.delivery.SecretSites, site) })
		}
		if c.delivery.SecretSites = sites; len(sites) == 0 {
			return catalog.Errorf(catalog.Denied, "no one site or app is granted all of %s", strings.Join(names, " and "))
		}
	}
	return nil
}
