package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"agentkit/dataflow/node"
)

type valveConfig struct {
	File string `json:"file" required:"true" doc:"The file that stands for the hardware"`
	node.Safety[int]
}

var valve = node.Define("valve", "Opens by a percentage.", func(d *node.Decl, c valveConfig) node.Opener {
	driver := node.Actuator(d, c.Safety)

	return func(context.Context) (io.Closer, error) {
		driver.Drive(func(percent int) error {
			if err := os.WriteFile(c.File+".new", fmt.Appendln(nil, percent), 0o600); err != nil {
				return err
			}
			return os.Rename(c.File+".new", c.File)
		})
		return nil, nil
	}
})
