package serve

import (
	"net/http"
	"strings"

	"agentkit/core/a2a"
	"agentkit/core/client"
	"agentkit/core/mcp"
)

const mcpPath = "/mcp"

// newRoutes returns all that is served, and a function that ends what the routes keep between requests.
func newRoutes(host client.Host) (_ http.Handler, closeAll func()) {
	routes := http.NewServeMux()
	tools := mcp.NewHandler(host)
	routes.Handle(mcpPath, tools)
	agent := a2a.NewHandler(host)
	for _, path := range []string{"/a2a", "/a2a/", "/.well-known/agent-card.json", "/.well-known/agent.json"} {
		routes.Handle(path, agent)
	}
	api{host}.addTo(routes)

	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "this is AgentKit, which serves /mcp, /a2a, /.well-known/agent-card.json, /api/skills/ID and /api/tasks/ID")
	})
	return routes, tools.Close
}

// isPublic reports whether a request needs no token. That is so for the agent card, and
// lets an MCP client that looks beside it for an OAuth server learn that there is none.
func isPublic(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0 && strings.HasPrefix(r.URL.EscapedPath(), "/.well-known/")
}

func isHalt(r *http.Request, body []byte) bool {
	return r.Method == http.MethodPost && r.URL.Path == mcpPath && mcp.IsHalt(body)
}
