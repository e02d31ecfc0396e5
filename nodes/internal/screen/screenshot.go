package screen

import (
	"context"

	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

type screenshotResult struct {
	Image  *pb.Artifact `json:"image"`
	Width  int          `json:"width"`
	Height int          `json:"height"`
	Notes  []string     `json:"notes,omitempty" doc:"What was blanked, and what could not be checked"`
}

func (a *Actor) screenshot(ctx context.Context, _ node.None) (screenshotResult, error) {
	ctx, cancel := inTime(ctx)
	defer cancel()
	v, err := a.view(ctx)
	if err != nil {
		return screenshotResult{}, Classify(refusal(err))
	}
	result := screenshotResult{Width: v.frame.Dx(), Height: v.frame.Dy(), Notes: v.notes}
	result.Image, err = v.store(ctx)
	return result, err
}
