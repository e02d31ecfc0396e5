package secret

import (
	"path"
	"strings"
)

// AppPrefix starts the grant of a secret to an Android app, as in "app:com.example.mail", or to a desktop
// program, as in "app:/usr/bin/keepassxc". No host can be written so, since a port starts with a digit.
const AppPrefix = "app:"

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// IsPlace reports whether a secret can be granted for place: a host, or an app by its whole package name or path.
func IsPlace(place string) bool {
	app, isApp := strings.CutPrefix(place, AppPrefix)
	if !isApp || app != "" && strings.Trim(app, digits) == "" {
		return place != "" && place != "*" && !strings.ContainsAny(place, "/ ")
	}
	if strings.HasPrefix(app, "/") {
		return app != "/" && app == path.Clean(app) && !strings.Contains(app, "*")
	}
	for part := range strings.SplitSeq(app, ".") {
		if strings.IndexAny(part, letters) != 0 || strings.Trim(part, letters+digits+"_") != "" {
			return false
		}
	}
	return true
}
