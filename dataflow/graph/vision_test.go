package graph

import (
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

func TestVisionNeedsItsNode(t *testing.T) {
	type screenConfig struct {
		Chain  []string `json:"fallback_chain"`
		Vision string   `json:"vision"`
	}
	kinds := testKinds()
	kinds["screen"] = kind(func(*pb.Setup, screenConfig) *pb.Description { return &pb.Description{} })
	kinds["ai"] = kind(func(*pb.Setup, struct{}) *pb.Description {
		return &pb.Description{Actions: []*pb.Action{{Name: "locate"}}}
	})
	_, problems := Load(write(t, t.TempDir(), "flow.yml", `nodes:
  - {id: a, kind: screen, config: {fallback_chain: [tree, vision]}}
  - {id: b, kind: screen, config: {fallback_chain: [vision], vision: a}}
  - {id: c, kind: screen, config: {fallback_chain: [vision], vision: eyes}}
  - {id: d, kind: screen, config: {fallback_chain: [vision], vision: mine}}
  - {id: e, kind: screen, config: {fallback_chain: [ocr]}}
  - {id: eyes, kind: ai}
  - {id: mine, path: dynamic}
`), kinds)
	expect(t, problems, `2: node "a": config.fallback_chain: the tier vision asks the node "ai", and there is none`,
		`3: node "b": config.vision: the tier vision asks the node "a", which has no action locate`)
}
