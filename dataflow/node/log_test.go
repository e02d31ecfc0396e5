package node

import (
	"bytes"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRepeatsAreHeldBackAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		log := slog.New(newThrottle(slog.NewTextHandler(&out, nil))).With("node", "x")
		for range 100 {
			log.Error("bad CRC")
		}
		log.Error("another")
		time.Sleep(repeatInterval)
		log.Error("bad CRC")
		text := out.String()
		if strings.Count(text, "bad CRC") != repeatBurst+1 || !strings.Contains(text, "another") || !strings.HasSuffix(text, "held_back=90\n") {
			t.Errorf("got:\n%s", text)
		}
	})
}

func TestLoggingNeverWaitsForItsReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		queue, began := newLogQueue(writer), time.Now()
		for range 10 * logBacklog {
			_, _ = queue.Write([]byte("line\n"))
		}
		queue.Close()
		if waited := time.Since(began); waited != logCloseWait {
			t.Errorf("waited %s", waited)
		}
		_ = reader.Close()
	})
}
