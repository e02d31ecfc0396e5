package adb

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/android"
	"agentkit/bridges/android/portal"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

const (
	maxApps  = 1000
	maxLabel = 100
)

type appsParams struct {
	All      bool   `json:"all" doc:"Also list the packages that have no icon"`
	Contains string `json:"contains" doc:"A part of the package or the name, in any case"`
}

type app struct {
	App    string `json:"app" doc:"The package"`
	Name   string `json:"name,omitempty" doc:"What the launcher calls it, where the Droidrun Portal is installed"`
	System bool   `json:"system,omitempty" doc:"Set if it came with the phone"`
}

type appsResult struct {
	Apps      []app `json:"apps"`
	Truncated bool  `json:"truncated" doc:"Set if there are more than 1,000"`
}

func (a *actions) apps(ctx context.Context, p appsParams) (appsResult, error) {
	installed, err := a.phone.Apps(ctx, p.All)
	if err != nil {
		return appsResult{}, screen.Classify(err)
	}
	labels, _ := a.labels(ctx) // The list is whole without them.
	list := []app{}
	for _, one := range installed {
		name := labels[one.Package]
		name = strings.ToValidUTF8(name[:min(len(name), maxLabel)], "")
		if a.allowed.has(one.Package) && strings.Contains(strings.ToLower(one.Package+"\n"+name), strings.ToLower(p.Contains)) {
			list = append(list, app{App: one.Package, Name: name, System: one.System})
		}
	}
	return appsResult{Apps: list[:min(len(list), maxApps)], Truncated: len(list) > maxApps}, nil
}

// labels returns the name of each package, or nil on a phone with no Portal.
func (a *actions) labels(ctx context.Context) (map[string]string, error) {
	client, err := portal.Find(ctx, a.link)
	if client == nil {
		return nil, err
	}
	return client.Labels(ctx)
}

// resolve returns an allowed package for what a caller wrote, which may be its name. Its errors have their class.
func (a *actions) resolve(ctx context.Context, written string) (string, error) {
	// A name such as Booking.com has the form of a package, but by custom those start in lower case.
	isPackage := android.IsPackage(written)
	if isPackage && unicode.IsLower(rune(written[0])) {
		return written, a.allowed.require(written)
	}
	labels, err := a.labels(ctx)
	if err != nil {
		return "", node.Errorf(node.Transient, "%w", err)
	}
	var found []string
	for pkg, label := range labels {
		if strings.EqualFold(label, written) && android.IsPackage(pkg) && a.allowed.has(pkg) {
			found = append(found, pkg)
		}
	}
	slices.Sort(found)
	switch _, installed := labels[written]; {
	case isPackage && (installed || found == nil):
		return written, a.allowed.require(written)
	case labels == nil:
		return "", node.Errorf(node.Invalid, "app: %.100q is not a package, and names need the Droidrun Portal; the action apps lists the packages", written)
	case found == nil:
		return "", node.Errorf(node.Invalid, "app: %.100q is neither a package nor the name of an app; the action apps lists both", written)
	case len(found) > 1:
		return "", node.Errorf(node.Invalid, "app: several are named %.100q, so give one of %.500s", written, strings.Join(found, ", "))
	}
	return found[0], nil
}

type stopAppParams struct {
	App string `json:"app" required:"true" doc:"A package, such as com.android.settings, or with the Droidrun Portal an app's name"`
}

// stopApp does not look at the screen, since what it uncovers is seldom among the node's apps.
func (a *actions) stopApp(ctx context.Context, p stopAppParams) (node.None, error) {
	pkg, err := a.resolve(ctx, p.App)
	if err == nil {
		err = a.mayStop(ctx, pkg)
	}
	if err != nil {
		return node.None{}, err
	}
	return node.None{}, screen.Classify(a.phone.Stop(ctx, pkg))
}

// mayStop has the owner asked about the Portal, which does not come back by itself.
func (a *actions) mayStop(ctx context.Context, pkg string) error {
	if !strings.HasSuffix(pkg, ".portal") {
		return nil
	}
	client, err := portal.Find(ctx, a.link)
	if err != nil {
		return node.Errorf(node.Transient, "%w", err)
	}
	if client == nil || client.Package() != pkg {
		return nil
	}
	return node.Require(ctx, node.Critical, "stopping "+pkg+", which switches off its accessibility service until it is set up again")
}
