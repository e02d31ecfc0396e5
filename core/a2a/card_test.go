package a2a

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/client"
)

const cardPath = "/.well-known/agent-card.json"

func idsOn(card a2a.AgentCard) string {
	var ids []string
	for _, skill := range card.Skills {
		ids = append(ids, skill.ID)
	}
	return strings.Join(ids, " ")
}

func TestWithNoTokenOnlyThePublicCardIsGiven(t *testing.T) {
	s := newScripted()
	for _, path := range []string{cardPath, "/.well-known/agent.json"} {
		card := decode[a2a.AgentCard](t, s.serve(httptest.NewRequest(http.MethodGet, "https://pi.example:9747"+path, nil)))
		want(t, "name and skills", card.Name+" "+idsOn(card), "AgentKit "+anySkill)
		want(t, "URL", card.SupportedInterfaces[0].URL, "https://pi.example:9747/a2a")
	}
	for _, path := range []string{"/a2a", "/a2a/extendedAgentCard", "/a2a/tasks"} {
		want(t, path, s.serve(httptest.NewRequest(http.MethodGet, path, nil)).Code, http.StatusUnauthorized)
	}
	want(t, "the flow was asked as", s.as.Via, "")
}

func TestATokensCardFollowsItsOffer(t *testing.T) {
	s := newScripted()
	first := s.get(t, cardPath)
	card := decode[a2a.AgentCard](t, first)
	want(t, "name and skills", card.Name+" "+idsOn(card), "room planner.do measure cool")
	want(t, "caller", s.as.Name+" "+s.as.Via, "token:ci a2a")
	wantText(t, card.Skills[2].Description, "Runs the fan.", `{"skill":"cool"`, `"limit"`)
	wantText(t, s.get(t, "/a2a/extendedAgentCard").Body.String(), first.Body.String())
	wantText(t, s.post(t, "/a2a", `{"jsonrpc":"2.0","id":1,"method":"GetExtendedAgentCard"}`).Body.String(), first.Body.String())

	again := newRequest(t.Context(), http.MethodGet, cardPath, "")
	again.Header.Set("If-None-Match", first.Header().Get("ETag"))
	want(t, "unchanged", s.serve(again).Code, http.StatusNotModified)

	s.offer.Skills = []client.OfferedSkill{{ID: "planner.do"}}
	changed := decode[a2a.AgentCard](t, s.serve(again))
	if idsOn(changed) != "planner.do" || changed.Skills[0].Tags[0] != "skill" || changed.Version == card.Version {
		t.Errorf("a skill with the planner's id gives %+v", changed)
	}
	s.offer = client.Offer{}
	want(t, "with nothing in scope", idsOn(decode[a2a.AgentCard](t, s.serve(again))), anySkill)
}

func TestAProxyCanMakeTheCardSayHTTPSAndNeverHTTP(t *testing.T) {
	for _, c := range []struct{ scheme, forwarded, shown string }{
		{"http", "", "http"}, {"http", "https", "https"}, {"http", "HTTPS, http", "https"}, {"http", "ftp", "http"}, {"https", "http", "https"},
	} {
		r := httptest.NewRequest(http.MethodGet, c.scheme+"://pi.example"+cardPath, nil)
		r.Header.Set("X-Forwarded-Proto", c.forwarded)
		want(t, c.forwarded, decode[a2a.AgentCard](t, newScripted().serve(r)).SupportedInterfaces[1].URL, c.shown+"://pi.example/a2a")
	}
}
