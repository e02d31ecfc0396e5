package nodetest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

// Load returns the content of an artifact that the node has stored, or nil.
func (n *Node) Load(artifact *pb.Artifact) []byte {
	stored, _ := n.artifacts.Load(artifact.GetSha256())
	content, _ := stored.([]byte)
	return content
}

// runErrands plays the core for the node's calls and artifacts, which it keeps in memory.
func (n *Node) runErrands(calls func(action string, params []byte) (any, error)) error {
	return bus.Listen(n.conn, n.conn.Errand(n.id), func(_ string, errand *pb.Errand) {
		result := &pb.ErrandResult{Id: errand.GetId()}
		var err error
		switch task := errand.GetTask().(type) {
		case *pb.Errand_Call:
			result.Content, err = answerCall(calls, task.Call)
		case *pb.Errand_Store:
			content := task.Store.GetContent()
			sum := sha256.Sum256(content)
			result.Artifact = &pb.Artifact{Sha256: hex.EncodeToString(sum[:]), Mime: task.Store.GetMime(), Size: int64(len(content))}
			n.artifacts.Store(result.GetArtifact().GetSha256(), content)
		case *pb.Errand_Note:
		case *pb.Errand_Load:
			result.Content = n.Load(task.Load)
			if _, ok := n.artifacts.Load(task.Load.GetSha256()); !ok {
				err = node.Errorf(node.Invalid, "there is no artifact %q", task.Load.GetSha256())
			}
		}
		if err != nil {
			result.Error = &pb.ActionError{Class: pb.ErrorClass(cmp.Or(node.ClassOf(err), node.Fatal)), Message: err.Error()}
		}
		_ = n.conn.Post(n.conn.ErrandResult(n.id), result) // the node's call times out
	})
}

func answerCall(calls func(string, []byte) (any, error), call *pb.ErrandCall) ([]byte, error) {
	if calls == nil {
		return nil, fmt.Errorf("the node called %s, and the test's Setup has no Calls", call.GetAction())
	}
	result, err := calls(call.GetAction(), []byte(call.GetParams()))
	if err != nil {
		return nil, err
	}
	v, err := node.ValueOf(result)
	if err != nil {
		return nil, err
	}
	return v.MarshalJSON()
}
