package doctor

import "agentkit/bridges/browser/chromium"

func (m machine) checkBrowser(a *Area) {
	if path, err := m.findBrowser(""); err == nil {
		a.found("%s", path)
	} else {
		a.warn("the browser kind needs Chromium, Chrome or Edge", chromium.InstallCommand(m.system))
	}
}
