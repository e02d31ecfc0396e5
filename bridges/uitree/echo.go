package uitree

import (
	"encoding/json"
	"errors"

	"google.golang.org/protobuf/encoding/protojson"

	pb "agentkit/proto/agentkit/v1"
)

// fromEcho reads the lines that `agentkit echo` prints for a tree output, and returns the last tree.
func fromEcho(data []byte) (*Tree, error) {
	var (
		tree    *Tree
		version uint64
		// lost says why tree is not the latest, until a whole one comes.
		lost = errors.New("no line holds a whole tree: keep the first line that echo prints")
	)
	err := eachValue(data, func(v savedValue) error {
		var line struct{ Value json.RawMessage }
		if err := json.Unmarshal(v.text, &line); err != nil {
			return v.explain(err)
		}
		var m pb.TreeUpdate
		if protojson.Unmarshal(line.Value, &m) != nil && !readsAsNewer(line.Value, &m) {
			return v.errorf(`"value" is not a tree update: echo the tree output of a screen`)
		}
		switch {
		case m.GetWhole():
			tree, lost = nil, nil
		case lost != nil:
			return nil
		case m.GetBase() != version:
			lost = v.errorf("updates are missing before this one, and no whole tree follows: save again")
			return nil
		}
		u, err := FromProto(&m)
		if err == nil {
			tree, err = tree.Apply(u)
		}
		if err != nil {
			return v.errorf("%v", err)
		}
		version = m.GetVersion()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if lost != nil {
		return nil, lost
	}
	return tree, nil
}

// readsAsNewer reads an update that has fields which this version lacks.
func readsAsNewer(text []byte, m *pb.TreeUpdate) bool {
	return protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(text, m) == nil && (m.GetWhole() || m.GetVersion() != 0)
}
