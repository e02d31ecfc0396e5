package uitree

import (
	"fmt"

	pb "agentkit/proto/agentkit/v1"
)

// Proto returns the update as a message. The sender sets whole, version and base.
func (u Update) Proto() *pb.TreeUpdate {
	m := &pb.TreeUpdate{Root: uint64(u.Root), Focus: uint64(u.Focus), Nodes: make([]*pb.TreeNode, len(u.Nodes))}
	for i, n := range u.Nodes {
		m.Nodes[i] = nodeProto(admit(n))
	}
	return m
}

func nodeProto(n *Node) *pb.TreeNode {
	m := &pb.TreeNode{
		Id: uint64(n.ID), Role: string(n.Role), Children: convertIDs[uint64](n.Children),
		Name: n.Name, Value: n.Value, Description: n.Description, Placeholder: n.Placeholder,
		AuthorId: n.AuthorID, Url: n.URL, Submits: n.Submits,
		States: n.State.Names(), Actions: namesOf(n.Actions, actionNames[:]),
		Level: int32(n.Level), RowSpan: int32(n.RowSpan), ColumnSpan: int32(n.ColumnSpan),
	}
	if r := n.Range; r != nil {
		m.Range = &pb.TreeNode_Range{Min: r.Min, Max: r.Max, Now: r.Now}
	}
	if s := n.Scroll; s != nil {
		m.Scroll = &pb.TreeNode_Scroll{X: s.X, Y: s.Y, MaxX: s.MaxX, MaxY: s.MaxY, Unmeasured: s.Unmeasured}
	}
	if b := n.Bounds; b != (Rect{}) {
		m.Bounds = &pb.TreeNode_Rect{X0: b.X0, Y0: b.Y0, X1: b.X1, Y1: b.Y1}
	}
	return m
}

// FromProto reads a message. If that is whole, apply the result to the empty tree.
func FromProto(m *pb.TreeUpdate) (Update, error) {
	if len(m.GetNodes()) > maxNodes {
		return Update{}, errTooMany
	}
	u := Update{Root: ID(m.GetRoot()), Focus: ID(m.GetFocus())}
	for i, n := range m.GetNodes() {
		if n.GetId() == 0 {
			return Update{}, fmt.Errorf("nodes[%d] has no id", i)
		}
		u.Nodes = append(u.Nodes, admit(nodeFromProto(n)))
	}
	return u, nil
}

func nodeFromProto(m *pb.TreeNode) *Node {
	b := m.GetBounds()
	n := &Node{
		ID: ID(m.GetId()), Role: Role(m.GetRole()), Children: convertIDs[ID](m.GetChildren()),
		Name: m.GetName(), Value: m.GetValue(), Description: m.GetDescription(), Placeholder: m.GetPlaceholder(),
		AuthorID: m.GetAuthorId(), URL: m.GetUrl(), Submits: m.GetSubmits(),
		State: flagsOf[State](m.GetStates(), stateNames[:]), Actions: flagsOf[Actions](m.GetActions(), actionNames[:]),
		Level: int(m.GetLevel()), RowSpan: int(m.GetRowSpan()), ColumnSpan: int(m.GetColumnSpan()),
		Bounds: Rect{b.GetX0(), b.GetY0(), b.GetX1(), b.GetY1()},
	}
	if r := m.GetRange(); r != nil {
		n.Range = &Range{r.GetMin(), r.GetMax(), r.GetNow()}
	}
	if s := m.GetScroll(); s != nil {
		n.Scroll = &Scroll{s.GetX(), s.GetY(), s.GetMaxX(), s.GetMaxY(), s.GetUnmeasured()}
	}
	return n
}

func convertIDs[To, From ~uint64](ids []From) []To {
	if len(ids) == 0 {
		return nil
	}
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}
