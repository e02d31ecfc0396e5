package simphone

import (
	"net/url"
	"strings"
)

// content reaches the Portal's provider. Like the real one it exits with 0 whatever happens,
// and prints nothing of what an insert returns.
func (p *Phone) content(c *Call, args []string) int {
	usage := func(problem string) int {
		return c.Say("usage: adb shell content [subcommand] [options]\n\n[ERROR] %s", problem)
	}
	verb, uri, values := first(args), "", map[string]string{}
	if verb != "query" && verb != "insert" {
		return usage("Unsupported operation: " + verb)
	}
	for args = args[1:]; len(args) > 0; args = args[2:] {
		switch {
		case len(args) == 1:
			return usage("No value for argument: " + args[0])
		case args[0] == "--uri":
			uri = args[1]
		case args[0] == "--bind" && verb == "insert":
			// Android splits at every colon, and wants exactly three parts.
			parts := strings.Split(args[1], ":")
			if len(parts) != 3 || len(parts[1]) != 1 || !strings.ContainsAny(parts[1], "bsilfd") {
				return usage("Binding not well formed: " + args[1])
			}
			values[parts[0]] = parts[2]
		case args[0] != "--user":
			return usage("Unsupported argument: " + args[0])
		}
	}
	address, err := url.Parse(uri)
	if err != nil || uri == "" {
		return usage("Content provider URI not specified. Did you specify --uri argument?")
	}
	if verb == "insert" && len(values) == 0 {
		return usage("Bindings not specified. Did you specify --bind argument(s)?")
	}
	build := buildOf(address.Host)
	if build == NoPortal || p.app(address.Host) == nil {
		return c.Fail(0, "Error while accessing provider:%s\njava.lang.IllegalStateException: Could not find provider: %[1]s\n"+
			"\tat com.android.commands.content.Content$Command.execute(Content.java:519)", address.Host)
	}
	if verb == "query" {
		return c.Say("Row: 0 result=%s", p.portalRead(build, address))
	}
	p.portalWrite(build, address.Path, values)
	return 0
}
