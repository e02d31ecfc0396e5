// Command programs holds the outside programs that the tests run as nodes. Its
// first argument picks one. They are one binary, since each link takes seconds.
package main

import (
	"log"
	"os"

	"agentkit/dataflow/node"
)

func main() {
	switch os.Args[1] {
	case "agent":
		node.Main(agent)
	case "counter":
		node.Main(counter)
	case "frame-receiver":
		node.Main(frameReceiver)
	case "frame-sender":
		node.Main(frameSender)
	case "mirror":
		node.Main(mirror)
	case "valve":
		node.Main(valve)
	case "--version", "daemon":
		poseAsAgentkit(os.Args[1])
	case "slow-reader":
		readSlowly()
	}
	log.Fatalf("there is no program %q", os.Args[1])
}
