package broker

import pb "agentkit/proto/agentkit/v1"

// Access returns the core's way onto a server, without trying it.
func Access(e External) (*pb.BusAccess, error) {
	g, err := e.guests("run", func(password string) (string, error) { return password, nil })
	return g.Core, err
}
