package doctor

import "agentkit/bridges/browser/chromium"

func (m machine) checkBrowser(a *Area) {
	if path, err := m.findBrowser(""); err == nil {
		a.Note("%s", path)
	} else {
		a.Warn("the browser kind needs Chromium, Chrome or Edge", chromium.InstallCommand(m.system))
	}
}
