package android

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

const maxName = 255

// IsPackage reports whether a name has the form of a package's, such as com.android.settings.
// No such name can be taken for an option.
func IsPackage(name string) bool {
	if len(name) > maxName || !strings.Contains(name, ".") && name != "android" {
		return false
	}
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || !isLetter(rune(part[0])) || strings.ContainsFunc(part, func(r rune) bool { return !isLetter(r) && !isDigit(r) && r != '_' }) {
			return false
		}
	}
	return true
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// PackageOf returns the package of a name that is one, or is PACKAGE/ACTIVITY. For any other name it returns "".
func PackageOf(app string) string {
	pkg, class, component := strings.Cut(app, "/")
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !isDigit(r) && !strings.ContainsRune("._$", r) }
	if !IsPackage(pkg) || component && (class == "" || len(class) > maxName || strings.ContainsFunc(class, odd)) {
		return ""
	}
	return pkg
}

func checkPackage(pkg string) error {
	if !IsPackage(pkg) {
		return uitree.Refuse(uitree.Malformed, "%.100q is not the name of a package, such as com.android.settings", pkg)
	}
	return nil
}

// App is an installed package.
type App struct {
	Package string
	// System is set for one that came with the phone.
	System bool
}

// Apps lists the packages by name: all of them, or those with an icon in the launcher.
// Before Android 7 there is no asking for icons, and it lists all.
func (p *Phone) Apps(ctx context.Context, all bool) ([]App, error) {
	names, err := p.packages(ctx)
	if err != nil {
		return nil, err
	}
	added, err := p.packages(ctx, "-3")
	if err != nil {
		return nil, err
	}
	if can, err := p.since(ctx, apiCmd); err != nil {
		return nil, err
	} else if can && !all {
		icons, err := p.icons(ctx)
		if err != nil {
			return nil, err
		}
		names = packagesOf(icons)
	}
	apps := make([]App, len(names))
	for i, name := range names {
		_, isAdded := slices.BinarySearch(added, name)
		apps[i] = App{Package: name, System: !isAdded}
	}
	return apps, nil
}

// packages returns sorted names. Android's own is always there, so a whole list is never empty.
func (p *Phone) packages(ctx context.Context, options ...string) (names []string, err error) {
	line := link.Quote(append([]string{"pm", "list", "packages"}, options...)...)
	out, err := p.ask(ctx, line)
	// pm goes through all users, and some versions give up at one that is closed to the shell, such as a work profile.
	if err == nil && out.Status != 0 && strings.Contains(out.Text(), "permission to access user") {
		out, err = p.ask(ctx, line+" --user current")
	}
	if err != nil {
		return nil, err
	}
	for row := range strings.Lines(string(out.Stdout)) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(row), "package:"); ok && IsPackage(name) {
			names = append(names, name)
		}
	}
	if names == nil && options == nil {
		return nil, uitree.Refuse(uitree.Unavailable, "the phone lists no apps, so it may still be starting: %s", said(out))
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// installed refuses a package that is not on the phone.
func (p *Phone) installed(ctx context.Context, pkg string) error {
	if err := checkPackage(pkg); err != nil {
		return err
	}
	names, err := p.packages(ctx)
	if err == nil && !slices.Contains(names, pkg) {
		return uitree.Refuse(uitree.Declined, "%s is not installed on the phone", pkg)
	}
	return err
}

// Stop ends an app with all that it runs, and keeps its data.
func (p *Phone) Stop(ctx context.Context, pkg string) error {
	if err := p.installed(ctx, pkg); err != nil { // am is content with any name
		return err
	}
	return p.order(ctx, "stop "+pkg, "am", "force-stop", pkg)
}

// order runs a tool that does all or nothing, and makes a refusal of its complaint.
func (p *Phone) order(ctx context.Context, what string, words ...string) error {
	out, err := p.tell(ctx, words...)
	if err != nil {
		return err
	}
	return verdict(what, out)
}

// killed is the least status of a program that a signal ended, save for those from -1 down.
const killed = 129

// verdict tells a tool's definite no from one that broke off, and from a phone that is not up yet.
func verdict(what string, out link.Output) error {
	switch why := complaint(out); {
	case why == "":
		return nil
	case out.Status >= killed && out.Status < killed+64:
		return fmt.Errorf("the phone was to %s, but its tool was killed: %s", what, why)
	case mentions(why, "Failure calling service", "DeadObjectException", "DeadSystem"):
		return fmt.Errorf("the phone was to %s, but its system broke off: %s", what, why)
	case mentions(why, "Can't find service", "Can't connect to activity manager", "Could not access the Package Manager", "still booting"):
		return uitree.Refuse(uitree.Unavailable, "the phone cannot %s yet, since it is starting: %s", what, why)
	default:
		return uitree.Refuse(uitree.Declined, "the phone does not %s: %s", what, why)
	}
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
