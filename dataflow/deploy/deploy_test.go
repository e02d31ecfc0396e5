package deploy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"agentkit/internal/home"
	"agentkit/internal/version"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, and not an error that says %q", err, want)
	}
}

// ownHead returns the start of a program for this machine.
func ownHead(t *testing.T) []byte {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only a daemon on Linux can be deployed to")
	}
	file, err := os.Open(version.Image())
	must(t, err)
	defer file.Close()
	return readHead(file)
}

func offerOf(content []byte) offer {
	return offer{ID: "1", SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), Size: int64(len(content)), Head: content[:headSize], Trial: time.Second}
}

func boot(state home.Home, allowed bool) (b *Board, notes string) {
	b = Boot(Config{Home: state, Allowed: allowed, Note: func(text string) { notes += text }})
	return b, notes
}

func TestAnOfferIsJudgedBeforeTheTransfer(t *testing.T) {
	good := offerOf(ownHead(t))
	forbidden, _ := boot(home.Home(t.TempDir()), false)
	fails(t, forbidden.accept(good), "--allow-deploy")

	b, _ := boot(home.Home(t.TempDir()), true)
	for want, spoil := range map[string]func(*offer){
		"is for riscv64 and this machine runs " + runtime.GOARCH: func(o *offer) { o.Head = []byte("\x7fELF\x02\x01............\xf3\x00") },
		"not a Linux program":  func(o *offer) { o.Head = []byte("#!/bin/sh\necho a script\n") },
		"the limit is 256 MiB": func(o *offer) { o.Size = MaxSize + 1 },
		"malformed":            func(o *offer) { o.SHA256 = "../elsewhere" },
	} {
		o := good
		spoil(&o)
		fails(t, b.accept(o), want)
	}
	must(t, b.accept(good))
	fails(t, b.accept(good), "another deploy is under way")
}

func TestOnlyTheOfferedBinaryIsStored(t *testing.T) {
	s, content := store(t.TempDir()), append(ownHead(t), "and the rest"...)
	o := offerOf(content)
	fails(t, s.receive(t.Context(), bytes.NewReader(content[:25]), o), "after 25 of 32 bytes")
	fails(t, s.receive(t.Context(), bytes.NewReader(bytes.ToUpper(content)), o), "and not "+o.SHA256)
	script := []byte("#!/bin/sh\necho agentkit version 1\n")
	fails(t, s.receive(t.Context(), bytes.NewReader(script), offerOf(script)), "not a Linux program")
	if left, _ := filepath.Glob(filepath.Join(string(s), "*", "*")); len(left) > 0 {
		t.Errorf("these were left: %v", left)
	}
	fails(t, s.receive(t.Context(), bytes.NewReader(content), o), "cannot run here")
}

func TestTheInstalledBinaryRunsWhenTheDeployedOneMustNot(t *testing.T) {
	content := ownHead(t)
	content[1] = 'X' // or an emulator that is registered for this architecture would take it
	digest, own := offerOf(content).SHA256, version.Identify().SHA256
	for want, c := range map[string]struct {
		allowed   bool
		installed string
		content   []byte
		mode      os.FileMode
	}{
		"--allow-deploy is not given":       {false, own, content, 0o700},
		"another binary has been installed": {true, digest, content, 0o700},
		"is damaged":                        {true, own, content[:10], 0o700},
		"others can write it":               {true, own, content, 0o770},
		"exec format error":                 {true, own, content, 0o700},
	} {
		state := home.Home(t.TempDir())
		s := store(state.Deployed())
		must(t, s.save(record{Current: digest, Installed: c.installed}), home.WriteFile(s.image(digest), c.content), os.Chmod(s.image(digest), c.mode))
		b, notes := boot(state, c.allowed)
		if !strings.Contains(notes, want) || b.Report().Deployed {
			t.Errorf("%s: it said %q", want, notes)
		}
		b.Attend(Daemon{})()
		if _, notes = boot(state, true); notes != "" || !errors.Is(s.verify(digest), os.ErrNotExist) {
			t.Errorf("%s: it was not forgotten: %q", want, notes)
		}
	}
}

func TestOnlyStartsThatDoNotLastCountAgainstABinary(t *testing.T) {
	state := home.Home(t.TempDir())
	s := store(state.Deployed())
	b, _ := boot(state, true)
	synctest.Test(t, func(t *testing.T) {
		b.offers = make(chan offer) // time stands still for a wait on a channel from outside
		s.countStart()
		stop := b.Attend(Daemon{})
		time.Sleep(settleTime - time.Second)
		early := s.countStart()
		time.Sleep(2 * time.Second)
		settled := s.countStart()
		stop()
		if stopped := s.countStart(); early != 2 || settled != 1 || stopped != 1 {
			t.Errorf("the next start was number %d at first, %d once it had lasted, and %d after a stop", early, settled, stopped)
		}
	})
}

func TestARecordThatCannotBeReadIsReportedAndKept(t *testing.T) {
	for content, want := range map[string]string{"": "is damaged", `{"version":2}`: "has format 2"} {
		state := home.Home(t.TempDir())
		path := store(state.Deployed()).recordFile()
		must(t, home.WriteFile(path, []byte(content)))
		b, notes := boot(state, true)
		b.Attend(Daemon{})()
		fails(t, b.accept(offerOf(ownHead(t))), want)
		if now, _ := os.ReadFile(path); string(now) != content || !strings.Contains(notes, want) {
			t.Errorf("it became %q, with the note %q", now, notes)
		}
	}
}

func TestARecordIsReadWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digests := rapid.StringMatching(`[0-9a-f]{64}`)
		written := record{recordVersion, digests.Draw(t, "current"), digests.Draw(t, "installed"), attempt{"1", rapid.String().Draw(t, "error")}}
		data, _ := json.Marshal(written)
		cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
		if read, err := decodeRecord(data[:cut]); (err == nil) != (cut == len(data)) || err == nil && read != written {
			t.Fatalf("read %v, %v", read, err)
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte(`{"version":1,"current":"../../bin"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, _ := decodeRecord(data); !filepath.IsLocal(store("").image(r.Current)) {
			t.Errorf("accepted %v", r)
		}
	})
}

func TestATrialIsPassedOnlyAfterASteadyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var said []string
		trial{Working: []string{"led"}}.prove(t.Context(), func(context.Context) ([]string, error) {
			switch time.Since(began) / time.Second {
			case 0:
				return nil, errors.New("no hub")
			case 2:
				return []string{"sensor"}, nil
			}
			return []string{"sensor", "led"}, nil
		}, func(verdict string) { said = append(said, verdict) })
		want := []string{"no hub", "it had only just rejoined", "these nodes worked before, and do not now: led", "it had only just rejoined", passed}
		if took := time.Since(began); !slices.Equal(said, want) || took < 3*time.Second+steadyTime-healthPoll {
			t.Errorf("after %s it had said %q", took, said)
		}
	})
}
