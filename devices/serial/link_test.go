package serial

import (
	"context"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// scripted is a port in memory, for tests of timing on a fake clock.
type scripted struct {
	net.Conn
	device net.Conn
	// react plays the device for each write, and may hold it up.
	react func(ctx context.Context, data string) error
}

func (s *scripted) Send(ctx context.Context, data []byte) error { return s.react(ctx, string(data)) }

func (s *scripted) say(text string) { _, _ = io.WriteString(s.device, text) }

// answering plays a device that answers a line such as "2s text" with text, that much later.
func answering(t *testing.T, options Options) (*Link, *scripted) {
	s := &scripted{}
	s.Conn, s.device = net.Pipe()
	s.react = func(_ context.Context, data string) error {
		delay, text, _ := strings.Cut(data, " ")
		if d, err := time.ParseDuration(delay); err == nil {
			time.AfterFunc(d, func() { s.say(text) })
		}
		return nil
	}
	options.Settings = Settings{Baud: 9600, Parity: "none", DataBits: 8, StopBits: 1}
	options.Open, options.Changed = func() (Port, error) { return s, nil }, func(error) {}
	link := Connect(t.Context(), options)
	t.Cleanup(func() { _ = link.Close() })
	return link, s
}

func TestRequests(t *testing.T) {
	type exchange struct{ before, send, match, want string }
	const none = "no reply"
	for name, exchanges := range map[string][]exchange{
		"a late reply is waited out":        {{send: "3500ms one", want: none}, {send: "900ms two", want: "two"}},
		"a reply that never comes":          {{send: "mute", want: none}, {send: "0s two", want: "two"}, {send: "0s three", want: "three"}},
		"a late reply with the same match":  {{send: "1500ms T=1", match: "^T", want: none}, {send: "900ms T=2", match: "^T", want: "T=2"}},
		"a late reply that fits both":       {{send: "1500ms T=1", match: "^T", want: none}, {send: "900ms H=2", match: "=", want: "H=2"}},
		"what came before is no reply":      {{before: "old\n", send: "1ms new", want: "new"}},
		"a prompt is not part of the reply": {{before: "\xff> ", send: "1ms new", want: "new"}},
		"an endless line before":            {{before: strings.Repeat("x", 3*MaxLine), send: "1ms new", want: "new"}},
		"a cut line is no reply":            {{send: "1ms " + strings.Repeat("x", MaxLine+1), want: none}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				link, device := answering(t, Options{Ending: "\n"})
				for _, e := range exchanges {
					device.say(e.before)
					synctest.Wait()
					request := Request{Data: e.send, Timeout: time.Second}
					if e.match != "" {
						request.Match = regexp.MustCompile(e.match)
					}
					got, err := link.Request(t.Context(), request)
					if err != nil && !errors.Is(err, ErrNotSent) {
						got = none
					}
					if got != e.want {
						t.Errorf("%.20s: got %.20q, %v, want %q", e.send, got, err, e.want)
					}
				}
			})
		})
	}
}

func TestALineThatWasUnderWayIsNoReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, device := answering(t, Options{Ending: "\n"})
		device.say("chat")
		synctest.Wait()
		time.AfterFunc(promptPause/2, func() { device.say("ter") })
		time.AfterFunc(promptPause*2, func() { device.say("ing\n") })
		if got, err := link.Request(t.Context(), Request{Data: "500ms reply", Timeout: time.Second}); got != "reply" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestTheRestOfALateBinaryReplyIsNotTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, device := answering(t, Options{})
		if _, err := link.Request(t.Context(), Request{Data: "0s ab", Length: 4, Timeout: time.Second}); err == nil || !strings.Contains(err.Error(), "only 2 of 4") {
			t.Errorf("got %v", err)
		}
		time.AfterFunc(time.Second, func() { device.say("cd") })
		if got, err := link.Request(t.Context(), Request{Data: "2s efghi", Length: 4, Timeout: 3 * time.Second}); got != "efgh" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAnUrgentWriteCutsAStalledOneShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, device := answering(t, Options{Ending: "\n"})
		var sent []string
		device.react = func(ctx context.Context, data string) error {
			if sent = append(sent, data); len(sent) == 1 {
				<-ctx.Done()
			}
			return context.Cause(ctx)
		}
		go func() {
			if err := link.Write(t.Context(), "go"); !errors.Is(err, errInterrupted) {
				t.Errorf("the stalled write gave %v", err)
			}
		}()
		synctest.Wait()
		began := time.Now()
		if err := link.WriteUrgently("stop"); err != nil || time.Since(began) != courtesy || !slices.Equal(sent, []string{"go\n", "\nstop\n"}) {
			t.Errorf("got %v after %s, having sent %q", err, time.Since(began), sent)
		}
	})
}

func TestASlowTakerLosesLinesButNoReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, device := answering(t, Options{Ending: "\n"})
		for range backlog + 5 {
			device.say("chatter\n")
		}
		synctest.Wait()
		if got, err := link.Request(t.Context(), Request{Data: "1ms reply", Timeout: time.Second}); got != "reply" {
			t.Errorf("got %q, %v", got, err)
		}
		if _, dropped, _ := link.Receive(t.Context()); dropped != 6 {
			t.Errorf("dropped %d", dropped)
		}
	})
}
