package android

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/bridges/uitree"
)

// maxLink fits, once quoted, in the shortest command line, which is that of Android 5.
const maxLink = 2000

// linkIntent is what a browser sends for a link, so only activities that expect links from strangers get it.
func linkIntent(address, pkg string) []string {
	intent := []string{"-a", "android.intent.action.VIEW", "-c", "android.intent.category.BROWSABLE", "-d", address}
	if pkg != "" {
		intent = append(intent, pkg)
	}
	return intent
}

// checkLink returns a plain link with its scheme in lower case, which is how Android matches it.
// Its errors do not repeat the link, which may hold a token.
func checkLink(address string) (string, error) {
	scheme, rest, _ := strings.Cut(address, ":")
	scheme = strings.ToLower(scheme)
	odd := func(r rune) bool { return !isLetter(r) && !isDigit(r) && !strings.ContainsRune("+-._", r) }
	switch {
	case len(address) > maxLink:
		return "", uitree.Refuse(uitree.Malformed, "the link is over the limit of %d bytes", maxLink)
	case rest == "" || scheme == "" || !isLetter(rune(scheme[0])) || strings.ContainsFunc(strings.SplitN(address, ":", 2)[0], odd):
		return "", uitree.Refuse(uitree.Malformed, "give a whole link, such as https://example.com or geo:0,0?q=Oslo")
	case !utf8.ValidString(rest) || strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }):
		return "", uitree.Refuse(uitree.Malformed, "the link holds a space or a control character; write a space as %%20")
	}
	switch scheme {
	case "intent", "android-app", "android.resource", "android_secret_code", "package", "file", "content", "jar",
		"javascript", "data", "blob", "filesystem", "about", "view-source", "chrome":
		return "", uitree.Refuse(uitree.Forbidden, "%s: is not a plain link, since it can reach the phone's files, code or inner parts", scheme)
	case "tel":
		// Some dialers run a service code, such as that for a factory reset, on sight.
		if number, err := url.PathUnescape(rest); err != nil || strings.ContainsAny(number, "*#") {
			return "", uitree.Refuse(uitree.Forbidden, "a tel: link with * or # is a service code, and not a plain link")
		}
	}
	return scheme + ":" + rest, nil
}

// Openers returns the package that would open a link, or those among which the phone would ask a person to choose.
// known is false before Android 7, which cannot be asked.
func (p *Phone) Openers(ctx context.Context, address string) (packages []string, known bool, err error) {
	if address, err = checkLink(address); err != nil {
		return nil, false, err
	}
	if known, err = p.since(ctx, apiCmd); !known {
		return nil, false, err
	}
	all, err := p.activities(ctx, "query-activities", linkIntent(address, "")...)
	if packages = packagesOf(all); len(packages) < 2 {
		return packages, true, err
	}
	// With no default among them, this finds the chooser.
	best, err := p.activities(ctx, "resolve-activity", linkIntent(address, "")...)
	if len(best) == 1 && slices.Contains(packages, PackageOf(best[0])) {
		packages = packagesOf(best)
	}
	return packages, true, err
}

// OpenLink has a package open a link or, for "", whichever the phone picks.
func (p *Phone) OpenLink(ctx context.Context, address, pkg string) error {
	address, err := checkLink(address)
	if err == nil && pkg != "" {
		err = checkPackage(pkg)
	}
	if err != nil {
		return err
	}
	out, err := p.tell(ctx, append([]string{"am", "start"}, linkIntent(address, pkg)...)...)
	switch {
	case err != nil:
		return err
	case !strings.Contains(complaint(out), "unable to resolve"):
		return verdict("open the link", out)
	case pkg != "":
		return uitree.Refuse(uitree.Declined, "%s is not installed, or does not open this link", pkg)
	}
	return uitree.Refuse(uitree.Declined, "no app on the phone opens this link")
}
