package serial

import (
	"context"

	"agentkit/dataflow/node"
	"agentkit/devices/serial"
	"agentkit/internal/bytelist"
)

type bytesParams struct {
	Bytes bytelist.Bytes `json:"bytes" required:"true" doc:"The bytes to send: a list, or text such as 0xa0,0x01"`
}

type bytesRequest struct {
	bytesParams
	Length int `json:"length" required:"true" min:"1" max:"4096" doc:"How many bytes the reply has"`
	patience
}

type bytesReply struct {
	Bytes []int `json:"bytes" doc:"The reply"`
}

func declareBytes(d *node.Decl, c config) mode {
	in := node.Commands[[]byte](d, "write", "Writes the bytes of each message.")
	out := node.Output[[]byte](d, "bytes", "What the device sends, in pieces of any size.")
	write := node.Action[bytesParams, node.None](d, "write", node.Act, "Writes bytes.")
	request := node.Action[bytesRequest, bytesReply](d, "request", node.Act, "Writes bytes and returns those that answer them.").
		Concurrent().Timeout(requestTimeout)

	var m mode
	m.parseSafe = func(text string) (string, error) {
		data, err := bytelist.Parse(text)
		return string(data), err
	}
	m.serve = func(link *serial.Link) {
		follow(in, func(ctx context.Context, data []byte) error { return c.write(ctx, link, string(data)) })
		write.Serve(func(ctx context.Context, p bytesParams) (node.None, error) {
			return node.None{}, c.write(ctx, link, string(p.Bytes))
		})
		request.Serve(func(ctx context.Context, p bytesRequest) (bytesReply, error) {
			reply, err := c.request(ctx, link, serial.Request{Data: string(p.Bytes), Length: p.Length, Timeout: p.Timeout})
			return bytesReply{Bytes: bytelist.Numbers([]byte(reply))}, err
		})
	}
	m.send = func(ctx context.Context, piece serial.Message) error { return out.Send(ctx, []byte(piece.Data)) }
	return m
}
