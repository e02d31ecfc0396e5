//go:build unix

package yamlfile

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestEndlessPipeIsRefused(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() {
		for lines := strings.Repeat("# more\n", 1000); ; {
			if _, err := writer.WriteString(lines); err != nil {
				stopped <- writer.Close()
				return
			}
		}
	}()
	_, problems := Read(fmt.Sprintf("/dev/fd/%d", reader.Fd()))
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "limit of 1 MiB") {
		t.Errorf("got %v", problems)
	}
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
