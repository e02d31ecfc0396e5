package android

import (
	"context"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/window"
	"agentkit/bridges/uitree"
)

const (
	actionMain       = "android.intent.action.MAIN"
	categoryLauncher = "android.intent.category.LAUNCHER"
	categoryTV       = "android.intent.category.LEANBACK_LAUNCHER"
	// asFromIcon is NEW_TASK and RESET_TASK_IF_NEEDED, with which an app that runs comes back as it was.
	asFromIcon = "0x10200000"
)

// Launch starts a package as its icon does, or one PACKAGE/ACTIVITY. It does not wait; see [Phone.Await].
func (p *Phone) Launch(ctx context.Context, app string) error {
	pkg := PackageOf(app)
	if pkg == "" {
		return checkPackage(app)
	}
	if pkg != app {
		return p.order(ctx, "start "+app, "am", "start", "-n", app)
	}
	can, err := p.since(ctx, apiCmd)
	if err != nil {
		return err
	}
	if !can { // monkey is the last resort, since it also turns the rotation lock off.
		if err := p.installed(ctx, pkg); err != nil {
			return err
		}
		return p.order(ctx, "start "+pkg, "monkey", "-p", pkg, "-c", categoryLauncher, "1")
	}
	for _, category := range [...]string{categoryLauncher, categoryTV} {
		found, err := p.activities(ctx, "query-activities", "-a", actionMain, "-c", category, pkg)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(found, func(c string) bool { return PackageOf(c) == pkg }); i >= 0 {
			return p.order(ctx, "start "+pkg, "am", "start", "-a", actionMain, "-c", category, "-f", asFromIcon, "-n", found[i])
		}
	}
	if err := p.installed(ctx, pkg); err != nil {
		return err
	}
	return uitree.Refuse(uitree.Declined, "%s has no icon to start it by, or is disabled; name one of its activities, as in %s/.MainActivity", pkg, pkg)
}

// Await waits until a package has the focus, or a request for a permission has, and returns
// what is in front by then. It looks at least once, however short the time.
func (p *Phone) Await(ctx context.Context, pkg string, most time.Duration) (window.State, error) {
	return p.await(ctx, most, func(s window.State) bool { return s.Package == pkg || AsksPermission(s) })
}

func (p *Phone) await(ctx context.Context, most time.Duration, wanted func(window.State) bool) (window.State, error) {
	for began := time.Now(); ; {
		state, err := window.Read(ctx, p.link)
		if err == nil && wanted(state) || time.Since(began) >= most {
			return state, err
		}
		if !pause(ctx) {
			return state, context.Cause(ctx)
		}
	}
}

// AsksPermission reports whether Android's own request for a permission is in front.
func AsksPermission(s window.State) bool {
	return strings.HasSuffix(s.Activity, ".GrantPermissionsActivity")
}

// Front returns what is in front.
func (p *Phone) Front(ctx context.Context) (window.State, error) {
	state, err := window.Read(ctx, p.link)
	return state, harmless(err)
}

func (p *Phone) icons(ctx context.Context) (all []string, err error) {
	for _, category := range [...]string{categoryLauncher, categoryTV} {
		found, err := p.activities(ctx, "query-activities", "-a", actionMain, "-c", category)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// activities returns each PACKAGE/ACTIVITY that the package manager finds for an intent.
func (p *Phone) activities(ctx context.Context, verb string, intent ...string) (found []string, err error) {
	out, err := p.ask(ctx, link.Quote(append([]string{"cmd", "package", verb, "--brief"}, intent...)...))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(out.Stdout)) {
		if line = strings.TrimSpace(line); strings.Contains(line, "/") && PackageOf(line) != "" {
			found = append(found, line)
		}
	}
	if found == nil && !strings.Contains(out.Text(), "No activit") {
		return nil, uitree.Refuse(uitree.Unavailable, "the phone's package manager does not answer, so it may still be starting: %s", said(out))
	}
	return found, nil
}

func packagesOf(components []string) []string {
	names := make([]string, len(components))
	for i, component := range components {
		names[i] = PackageOf(component)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
