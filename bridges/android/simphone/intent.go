package simphone

import (
	"fmt"
	"slices"
	"strings"
)

const (
	actionMain       = "android.intent.action.MAIN"
	actionView       = "android.intent.action.VIEW"
	categoryLauncher = "android.intent.category.LAUNCHER"
)

// intent is what am and pm make of their arguments.
type intent struct {
	action, data, pkg, component string
	categories                   []string
	extras                       map[string]string
	switches                     []string
}

// parseIntent also takes the switches that its command knows. It returns the exception for bad arguments.
func parseIntent(args []string, switches ...string) (in intent, exception string) {
	in.extras = map[string]string{}
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		option := args[0]
		if slices.Contains(switches, option) {
			in.switches = append(in.switches, option)
			continue
		}
		if args = args[1:]; len(args) == 0 {
			return in, fmt.Sprintf("IllegalArgumentException: Argument expected after %q", option)
		}
		switch option {
		case "-a":
			in.action = args[0]
		case "-d":
			in.data = args[0]
		case "-p":
			in.pkg = args[0]
		case "-c":
			in.categories = append(in.categories, args[0])
		case "-n":
			if in.component = args[0]; !strings.Contains(in.component, "/") {
				return in, "IllegalArgumentException: Bad component name: " + in.component
			}
		case "-f", "--user":
		case "-e", "--es", "--ei":
			if len(args) < 2 {
				return in, fmt.Sprintf("IllegalArgumentException: Argument expected after %q", args[0])
			}
			in.extras[args[0]], args = args[1], args[1:]
		default:
			return in, "IllegalArgumentException: Unknown option: " + option
		}
	}
	switch last := first(args); {
	case strings.Contains(last, ":"):
		in.data = last
	case strings.Contains(last, "/"):
		in.component = last
	case last != "":
		if in.pkg = last; in.action == "" {
			in.action, in.categories = actionMain, append(in.categories, categoryLauncher)
		}
	case in.action+in.data+in.pkg+in.component == "":
		return in, "IllegalArgumentException: No intent supplied"
	}
	return in, ""
}

func (in intent) String() string {
	text := "Intent {"
	for _, part := range [][2]string{
		{"act=", in.action}, {"cat=", pick(in.categories == nil, "", "["+strings.Join(in.categories, ",")+"]")}, {"dat=", in.data},
		{"pkg=", in.pkg}, {"cmp=", shortComponent(in.component)}, {"", pick(len(in.extras) == 0, "", "(has extras)")},
	} {
		if part[1] != "" {
			text += " " + part[0] + part[1]
		}
	}
	return text + " }"
}

// shortComponent writes PACKAGE/PACKAGE.Class as PACKAGE/.Class.
func shortComponent(component string) string {
	pkg, class, _ := strings.Cut(component, "/")
	if rest, ok := strings.CutPrefix(class, pkg+"."); ok {
		return pkg + "/." + rest
	}
	return component
}

func (app *install) category() string {
	return pick(app.Package == launcherPackage, "android.intent.category.HOME", categoryLauncher)
}

// resolve returns the apps whose main activity takes an intent, the best first: an app's own links come before a browser.
func (p *Phone) resolve(in intent) (found []*install) {
	for _, app := range p.apps {
		only := func(categories ...string) bool {
			return !slices.ContainsFunc(in.categories, func(c string) bool { return !slices.Contains(categories, c) })
		}
		switch {
		case app.Main == nil:
		case in.component != "":
			if shortComponent(in.component) == app.Package+"/"+mainActivity {
				return []*install{app}
			}
		case in.pkg != "" && in.pkg != app.Package:
		case in.data == "" && (in.action == actionMain || in.action == "") && only(app.category()):
			found = append(found, app)
		case (in.action == actionView || in.action == "") && only("android.intent.category.BROWSABLE", "android.intent.category.DEFAULT") &&
			slices.ContainsFunc(app.Links, func(prefix string) bool { return strings.HasPrefix(in.data, prefix) }):
			found = slices.Insert(found, 0, app)
		}
	}
	return found
}
