package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/bridges/mcp"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/peer"
)

type result struct {
	Data json.RawMessage `json:"data" doc:"The tool's structured content, or null"`
	peer.Content
}

func resultOf(ctx context.Context, answer *sdk.CallToolResult) (result, error) {
	if answer.NeedsInput() {
		return result{}, node.Errorf(node.Business, "the tool asks for sampling, elicitation or roots, which this node does not offer")
	}
	r := result{Content: peer.NewContent()}
	if answer.StructuredContent != nil {
		r.Data = r.Fit(answer.StructuredContent)
	}
	for _, content := range answer.Content {
		r.add(ctx, content)
	}
	if !answer.IsError {
		return r, nil
	}
	if r.Text == "" {
		r.Text = string(r.Data)
	}
	return result{}, node.Errorf(node.Business, "the tool says: %s", peer.Quote(r.Text))
}

func (r *result) add(ctx context.Context, content sdk.Content) {
	switch content := content.(type) {
	case *sdk.TextContent:
		r.AddText(content.Text)
	case *sdk.ImageContent:
		r.AddFile(ctx, "", content.MIMEType, content.Data)
	case *sdk.AudioContent:
		r.AddFile(ctx, "", content.MIMEType, content.Data)
	case *sdk.ResourceLink:
		r.AddLink(content.Name, content.URI)
	case *sdk.EmbeddedResource:
		if resource := content.Resource; resource != nil && resource.Blob != nil {
			r.AddFile(ctx, resource.URI, resource.MIMEType, resource.Blob)
		} else if resource != nil {
			r.AddText(resource.Text)
		}
	default:
		r.Truncated = true
	}
}

func classify(ctx context.Context, err error, harmless bool) error {
	e, ok := errors.AsType[*mcp.Error](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, mcp.ErrChanged), errors.Is(err, mcp.ErrGone):
		return node.Errorf(node.Denied, "%w, so it was not called; %s", err, howToAccept(ctx))
	case e.Stage == mcp.Unstartable:
		return node.Errorf(node.Fatal, "the server cannot be started: %w", err)
	case e.Stage == mcp.Unsent:
		return peer.NotSent(fmt.Errorf("the tool was not called: %w", err))
	case e.Stage == mcp.Declined:
		return node.Errorf(node.Invalid, "the server says: %s", peer.Quote(err.Error()))
	case harmless:
		return node.Errorf(node.Transient, "%s", peer.Quote(err.Error()))
	}
	return node.Errorf(node.Unknown, "%s; the call may have been carried out", peer.Quote(err.Error()))
}
