package main

import (
	"errors"

	"github.com/spf13/cobra"

	"agentkit/dataflow/broker"
)

// natsFlags adds the flags for a NATS server of the owner's. What it returns gives nil if they are not used.
func natsFlags(verb *cobra.Command) func() (*broker.External, error) {
	var e broker.External
	flags := verb.Flags()
	flags.StringVar(&e.URLs, "nats", "", "use the NATS server or cluster at this `URL`, or several with commas")
	flags.StringVar(&e.Prefix, "nats-prefix", "", "begin its subjects with this `PREFIX` (default agentkit)")
	flags.StringVar(&e.Creds, "nats-creds", "", "log in to it with this credentials `FILE`")
	flags.StringVar(&e.CA, "nats-ca", "", "check its certificate against the authorities in this `FILE`")
	flags.StringVar(&e.Cert, "nats-cert", "", "show it the certificate in this `FILE`")
	flags.StringVar(&e.Key, "nats-key", "", "the `FILE` with that certificate's key")
	flags.StringVar(&e.NodeUser, "nats-node-user", "", "have nodes log in as this narrower `USER:PASSWORD`")
	flags.StringVar(&e.NodeCreds, "nats-node-creds", "", "have nodes log in with this narrower credentials `FILE`")
	return func() (*broker.External, error) {
		switch {
		case flags.Changed("nats") && flags.Changed("listen"):
			return nil, errors.New("--nats and --listen do not go together: a hub runs a NATS server of its own")
		case flags.Changed("nats"):
			return &e, e.Check()
		case e != broker.External{}:
			return nil, errors.New("the --nats-... flags need --nats URL")
		}
		return nil, nil
	}
}
