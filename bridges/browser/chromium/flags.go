package chromium

import (
	"fmt"
	"os"
	"strings"
)

// nowhere has a port that Chromium refuses as unsafe, before any look-up or connection.
const nowhere = "https://localhost:9/"

// flags returns the command line, less the way in which the browser is reached.
func flags(o Options, profile string) []string {
	list := []string{
		"--user-data-dir=" + profile,

		// Nothing is fetched, reported or updated in the background.
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-domain-reliability", "--disable-client-side-phishing-detection", "--disable-breakpad",
		"--disable-field-trial-config", "--metrics-recording-only", "--no-pings",
		"--disable-default-apps", "--disable-extensions", "--disable-component-extensions-with-background-pages",
		// These services have no switch, so they are sent nowhere.
		"--component-updater=url-source=" + nowhere, "--gcm-checkin-url=" + nowhere,
		`--gaia-config-contents={"urls":{"list_accounts_url":{"url":"` + nowhere + `"}}}`,

		// Nothing asks a question that no page shows.
		"--no-first-run", "--no-default-browser-check", "--no-service-autorun", "--disable-search-engine-choice-screen",
		"--hide-crash-restore-bubble", "--noerrdialogs", "--deny-permission-prompts", "--disable-hang-monitor",
		"--disable-prompt-on-repost", "--disable-auto-reload", "--disable-popup-blocking", "--password-store=basic", "--use-mock-keychain",

		// A page runs at full speed, in view or not, and is where it seems to be.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-smooth-scrolling", "--disable-back-forward-cache", "--allow-pre-commit-input", "--force-color-profile=srgb",

		"--disable-features=" + strings.Join([]string{
			"Translate", "MediaRouter", "DialMediaRouteProvider", "GlobalMediaControls", "OptimizationHints",
			"AutofillServerCommunication", "NetworkTimeServiceQuerying", "LensOverlay", "HttpsUpgrades",
			"PaintHolding", "BackForwardCache", "Prerender2", "AimEnabled",
			// These draw the browser's own controls as web pages, which takes a quarter of its start.
			"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton",
		}, ","),
	}
	if o.Width > 0 && o.Height > 0 {
		list = append(list, fmt.Sprintf("--window-size=%d,%d", o.Width, o.Height))
	}
	if !o.Visible {
		list = append(list, "--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio",
			// Without this, pages take a machine that has no mouse for a touch screen.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if os.Geteuid() == 0 {
		list = append(list, "--no-sandbox") // Chromium will not start as root with its sandbox.
	}
	return append(append(list, o.Flags...), "about:blank")
}

// environment is this process's, less AgentKit's own variables, which hold secrets.
func environment(scratch string) []string {
	var list []string
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "AGENTKIT_") {
			list = append(list, entry)
		}
	}
	return append(list, "TMPDIR="+scratch, "BREAKPAD_DUMP_LOCATION="+scratch)
}
