package screen

import (
	"testing"

	"agentkit/dataflow/node"
)

func TestAnAppsGrantDoesNotHoldOnAPage(t *testing.T) {
	for _, address := range []string{"https://shop.example/", "android-app://shop.example/Main"} {
		r := start(t, func(*simulator) *part {
			return page(el("passwordInput", "Password")).with(func(p *part) { p.URL = address })
		})
		r.node.SecretSites = []string{"app:shop.example"}
		r.fails(node.Denied, "type", object{"target": named("Password"), "text": "hunter-two"}, "granted only for app:shop.example")
	}
}
