// Package size reads the max_size key that several kinds have.
package size

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"agentkit/dataflow/node"
)

// Limit returns the bytes that text, such as 500kB or 2MiB, stands for. It rejects
// the config unless they are between 1 and most.
func Limit(d *node.Decl, text string, most uint64) int64 {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1 || bytes > most {
		d.Reject("max_size", fmt.Errorf("%q is not a size such as 500kB or 2MiB, of at most %s", text, humanize.IBytes(most)))
		return 0
	}
	return int64(bytes)
}
