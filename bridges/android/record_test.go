package android

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/uitree"
)

// recorder returns a phone whose screenrecord at once makes a file with some content, and then does the rest.
func recorder(t *testing.T, content string, rest func(c *simphone.Call, run func() int) int) *Phone {
	phone := simphone.New(simphone.Options{})
	t.Cleanup(func() { _ = phone.Close() })
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		if c.Argv[0] != "screenrecord" {
			return run()
		}
		if err := phone.Push(t.Context(), recordingFile, 0o644, strings.NewReader(content)); err != nil {
			t.Error(err)
		}
		return rest(c, run)
	})
	return New(phone)
}

func TestARecordingStartsWithItsFirstFrame(t *testing.T) {
	for encoder, want := range map[time.Duration]time.Duration{time.Second: time.Second, time.Minute: firstFrameTime} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			recording, err := recorder(t, "", func(_ *simphone.Call, run func() int) int {
				time.Sleep(encoder)
				return run()
			}).Record(t.Context(), maxRecording, 1<<20)
			if err != nil {
				t.Fatal(err)
			}
			if took := time.Since(began); took < want || took > want+pollEvery {
				t.Errorf("with an encoder that takes %s, it took %s", encoder, took)
			}
			if err := recording.Discard(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnEncoderThatDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := recorder(t, "", func(c *simphone.Call, _ func() int) int {
			time.Sleep(time.Second)
			return c.Fail(218, "ERROR: unable to configure video/avc codec")
		}).Record(t.Context(), time.Minute, 1<<20)
		if causeOf(err) != uitree.Declined || !strings.Contains(err.Error(), "unable to configure") {
			t.Errorf("got %v", err)
		}
	})
}

func TestARecordingThatEndsByItself(t *testing.T) {
	for says, rest := range map[string]func(*simphone.Call, func() int) int{
		"time limit": func(_ *simphone.Call, run func() int) int { return run() },
		"Encoder failed": func(c *simphone.Call, _ func() int) int {
			time.Sleep(time.Second)
			return c.Fail(0, "Encoder failed (err=-38)")
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			recording, err := recorder(t, "ftyp", rest).Record(t.Context(), time.Minute, 1<<20)
			if err != nil {
				t.Fatal(err)
			}
			<-recording.done
			if _, early, err := recording.Save(t.Context(), io.Discard); err != nil || !strings.Contains(early, says) {
				t.Errorf("got %q, %v; want %q", early, err, says)
			}
			if err := recording.Discard(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}
