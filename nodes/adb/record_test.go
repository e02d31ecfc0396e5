package adb_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/dataflow/node"
)

// playable reports whether a saved video has the index that the recorder writes last.
func (r *rig) playable(saved result) bool {
	r.Helper()
	video, err := os.ReadFile(saved["path"].(string))
	if err != nil {
		r.Fatal(err)
	}
	return bytes.Contains(video, []byte("moov"))
}

func TestRecording(t *testing.T) {
	t.Parallel()
	for _, api := range []int{21, 34} {
		t.Run(fmt.Sprint("API ", api), func(t *testing.T) {
			t.Parallel()
			r := start(t, simphone.Options{API: api}, params{})
			r.fails(node.Business, "stop_recording", nil, "no recording")
			r.fails(node.Invalid, "start_recording", params{"limit": "1h"}, "3m")
			for _, name := range []string{"recording.mp4", "recording (2).mp4"} {
				r.do("start_recording", nil)
				r.fails(node.Business, "start_recording", nil, "already")
				r.fails(node.Invalid, "stop_recording", params{"name": "../a.mp4"}, "is kept")
				saved := r.do("stop_recording", nil)
				r.equal(saved["name"], name)
				r.equal(r.playable(saved), true)
				r.equal(saved["truncated"], false)
				r.equal(r.leftovers(), "")
			}
			r.do("start_recording", nil)
			r.equal(r.do("stop_recording", params{"discard": true})["path"], "")
			r.equal(r.leftovers(), "")
		})
	}
}

func TestARecordingEndsWithTheNode(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{}, params{})
	ended := make(chan struct{})
	r.instead(func(_ *simphone.Call, run func() int) int {
		defer close(ended)
		return run()
	}, "screenrecord")
	r.do("start_recording", nil)
	r.equal(r.node.Stop(), nil)
	<-ended
	r.equal(r.leftovers(), "")
}

func TestARecordingOutlivesALostPhone(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{}, params{})
	r.do("start_recording", nil)
	r.daemon.Unplug()
	r.fails(node.Transient, "stop_recording", nil, "is kept")
	r.daemon.Plug()
	saved := r.do("stop_recording", nil)
	r.equal(saved["truncated"], true)
	r.equal(strings.Contains(fmt.Sprint(saved["notes"]), "was lost"), true)
}

func TestAPhoneThatCannotRecord(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{}, params{})
	r.instead(func(c *simphone.Call, _ func() int) int { return c.Fail(218, "Encoder failed (err=-38)") }, "screenrecord")
	r.fails(node.Business, "start_recording", nil, "Encoder failed")
	r.fails(node.Business, "stop_recording", nil, "no recording")
}
