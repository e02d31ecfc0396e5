package secret

import "strings"

// AppPrefix starts the grant of a secret to an Android app, as in "app:com.example.mail".
// No host can be written so, since a package starts with a letter and a port with a digit.
const AppPrefix = "app:"

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// IsPlace reports whether a secret can be granted for place: a host, or an app by its whole package name.
func IsPlace(place string) bool {
	app, isApp := strings.CutPrefix(place, AppPrefix)
	if !isApp || app != "" && strings.Trim(app, digits) == "" {
		return place != "" && place != "*" && !strings.ContainsAny(place, "/ ")
	}
	for part := range strings.SplitSeq(app, ".") {
		if strings.IndexAny(part, letters) != 0 || strings.Trim(part, letters+digits+"_") != "" {
			return false
		}
	}
	return true
}
