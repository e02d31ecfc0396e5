package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// prepareProfile makes a profile ready for a browser to start on.
func prepareProfile(ctx context.Context, dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "Default"), 0o700); err != nil {
		return fmt.Errorf("profile: %w", err)
	}
	// The browser of a node that was killed a moment ago may still be writing the profile out.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for inUse(dir) {
		select {
		case <-ctx.Done():
			return fmt.Errorf("profile %s is in use by a running browser; close that, attach to it with connect, or choose another folder", dir)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return setPreferences(filepath.Join(dir, "Default", "Preferences"), map[string]any{
		"credentials_enable_service":              false,
		"credentials_enable_autosignin":           false,
		"profile.password_manager_leak_detection": false,
		"profile.exit_type":                       "Normal",
		"autofill.profile_enabled":                false,
		"autofill.credit_card_enabled":            false,
		"payments.can_make_payment_enabled":       false,
		"translate.enabled":                       false,
		"safebrowsing.enabled":                    false,
		"search.suggest_enabled":                  false,
		"alternate_error_pages.enabled":           false,
		"browser.enable_spellchecking":            false,
		"signin.allowed_on_next_startup":          false,
		"net.network_prediction_options":          2, // never
		// A PDF is then a download, and not a viewer that shows no tree.
		"plugins.always_open_pdf_externally": true,
		// A new tab would otherwise load the search engine's page.
		"newtab_page_location_override": "about:blank",
	})
}

// setPreferences sets values, by their dotted names, in a JSON file and keeps the rest of it.
func setPreferences(file string, values map[string]any) error {
	// What is missing or broken starts empty, as it would in the browser.
	text, _ := os.ReadFile(file)
	for name, value := range values {
		text = withValue(text, name, value)
	}
	err := os.WriteFile(file+".new", text, 0o600)
	if err == nil {
		err = os.Rename(file+".new", file)
	}
	if err != nil {
		return fmt.Errorf("profile: %w", err)
	}
	return nil
}

func withValue(object json.RawMessage, name string, value any) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil || members == nil {
		members = map[string]json.RawMessage{}
	}
	if first, rest, nested := strings.Cut(name, "."); nested {
		members[first] = withValue(members[first], rest, value)
	} else {
		members[name], _ = json.Marshal(value)
	}
	object, _ = json.Marshal(members)
	return object
}
