package value_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"agentkit/internal/value"
)

func TestAnArrowPortNamesTheImportThatItNeeds(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, `import _ "agentkit/dataflow/node/nodearrow"`) {
			t.Errorf("got %s", got)
		}
	}()
	value.NewCodec[arrow.Record]()
}
