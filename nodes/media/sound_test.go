//go:build linux

package media

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/media"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// tone is a WAV file of 440 Hz, and its samples.
func tone(rate, channels int, length time.Duration) (wav, samples []byte) {
	for i := range int(length.Seconds() * float64(rate)) {
		for range channels {
			samples = binary.LittleEndian.AppendUint16(samples, uint16(int16(9000*math.Sin(2*math.Pi*440*float64(i)/float64(rate)))))
		}
	}
	for _, field := range []any{
		[]byte("RIFF"), uint32(36 + len(samples)), []byte("WAVEfmt "), uint32(16), []uint16{1, uint16(channels)},
		[]uint32{uint32(rate), uint32(2 * channels * rate)}, []uint16{uint16(2 * channels), 16}, []byte("data"), uint32(len(samples)), samples,
	} {
		wav, _ = binary.Append(wav, binary.LittleEndian, field)
	}
	return wav, samples
}

func tape(t *testing.T, device string) []byte {
	t.Helper()
	samples, err := os.ReadFile(filepath.Join(tapes, device))
	check(t, err)
	return samples
}

func TestPlayReachesALSA(t *testing.T) {
	t.Parallel()
	need(t)
	r := open(t, object{"device": "tones", "max_size": "200kB"}, nodetest.Setup{Real: true})
	wav, samples := tone(48000, 2, time.Second/2)
	const name = "-50%d: 铃.wav"
	r.write(name, wav)
	if got := call[soundResult](r, "play", object{"file": name}); got.Seconds < 0.4 || got.Seconds > 0.6 || got.Stopped || got.Simulated != "" {
		t.Errorf("got %+v", got)
	}
	if got := tape(t, "tones"); !bytes.Equal(bytes.TrimRight(got, "\x00"), samples) {
		t.Errorf("the device got %d bytes, which are not the file's %d", len(got), len(samples))
	}

	// Its index is at its end, where a reader of a pipe would come too late.
	convert(t, "-f", "lavfi", "-i", "anoisesrc=d=3", "-c:a", "alac", filepath.Join(r.dir, "long.m4a"))
	r.fails("play", object{"file": "long.m4a"}, node.Business, "raise max_size")
	roomy := open(t, object{"device": "tones", "folder": r.dir}, nodetest.Setup{Real: true})
	if got := call[soundResult](roomy, "play", object{"file": "long.m4a"}); got.Seconds < 2.8 {
		t.Errorf("got %+v", got)
	}

	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { t.Errorf("%s was fetched", request.URL) }))
	defer site.Close()
	r.write("beep.wav", wav)
	r.write("list.wav", []byte("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n"+site.URL+"/a.aac\n#EXT-X-ENDLIST\n"))
	r.write("joined.wav", []byte("ffconcat version 1.0\nfile beep.wav\n"))
	r.write("empty.wav", wav[:44])
	outside := filepath.Join(t.TempDir(), "outside.wav")
	check(t, os.WriteFile(outside, wav, 0o600))
	check(t, os.Symlink(outside, filepath.Join(r.dir, "link.wav")))
	r.fails("play", object{"file": "list.wav"}, node.Business, "not a WAV, MP3")
	r.fails("play", object{"file": "joined.wav"}, node.Business, "not a WAV, MP3")
	r.fails("play", object{"file": "empty.wav"}, node.Business, "play empty.wav: it holds no sound")
	r.fails("play", object{"file": site.URL + "/a.wav"}, node.Invalid, "takes no address")
	r.fails("play", object{"file": "link.wav"}, node.Denied, "leads out")
	r.fails("play", object{"file": outside}, node.Denied, "leads out")
	r.fails("play", object{"file": "absent.wav"}, node.Business, "no such file")
}

func TestSpeechReachesALSA(t *testing.T) {
	t.Parallel()
	need(t, "espeak-ng")
	r := open(t, object{"device": "voice"}, nodetest.Setup{Real: true})
	for text, heard := range map[string][2]string{
		"温度太高": {"cmn-latn-pinyin", "温度太高"},
		// Obeyed, each part would be shorter or longer than it is as text.
		"--help <break time='9s'/> [[h@loU]] \x0180S on": {"en", "--help <break time='9s'/> ((h@loU))  80S on"},
	} {
		r.do("speak", object{"text": text})
		wav := filepath.Join(t.TempDir(), "want.wav")
		check(t, exec.Command("espeak-ng", "-v", heard[0], "-w", wav, "--", heard[1]).Run())
		want, _ := convert(t, "-i", wav, "-ar", "48000", "-ac", "2", "-f", "s16le", "-")
		if got, want := bytes.Trim(tape(t, "voice"), "\x00"), bytes.Trim(want, "\x00"); len(want) < 48000 || !bytes.Equal(got, want) {
			t.Errorf("%q: the device got %d bytes, which are not the %d of %q", text, len(got), len(want), heard)
		}
	}
	r.fails("speak", object{"text": "a", "language": "zz"}, node.Business, "no such language")
	r.fails("speak", object{"text": "a", "language": "../../x"}, node.Invalid, "not a code")
	r.fails("speak", object{"text": " \x01"}, node.Invalid, "empty")
	r.fails("speak", object{"text": strings.Repeat("热", media.MaxText+1)}, node.Invalid, "the limit is 2000")
}

func TestNoSoundCardIsAnError(t *testing.T) {
	t.Parallel()
	need(t, "espeak-ng")
	r := open(t, object{}, nodetest.Setup{Real: true})
	r.fails("speak", object{"text": "Hello", "wait": false}, node.Business, "there is no sound card")
	r.Send("text", "Hello")
	eventually(t, "the log tells of it", func() bool { return strings.Contains(r.Logs(), "there is no sound card") })
}

func TestWhatSilencesTheSimulatedSpeaker(t *testing.T) {
	t.Parallel()
	need(t, "espeak-ng")
	r := open(t, object{}, nodetest.Setup{})
	wav, _ := tone(1000, 1, 10*time.Minute)
	r.write("long.wav", wav)
	state := func() playingResult { return call[playingResult](r, "playing", nil) }
	begin := func() string {
		t.Helper()
		file := call[soundResult](r, "play", object{"file": "long.wav", "wait": false}).Simulated
		if filepath.Dir(file) != filepath.Join(r.SimDir, "speaker/media") || !state().Playing || len(users(t, file)) != 1 {
			t.Fatalf("it plays to %q, and says %+v", file, state())
		}
		return file
	}
	ends := func(file, cause string) {
		t.Helper()
		eventually(t, cause+" silences it", func() bool { return state() == playingResult{} && len(users(t, file)) == 0 })
	}

	file := begin()
	for _, text := range []any{"Too hot", "Too hot", "", nil, 33.5} {
		r.Send("text", text)
	}
	eventually(t, "two texts wait", func() bool { return state() == playingResult{true, 2} })
	for i := 3; i < media.MaxSounds; i++ {
		r.Send("text", i)
		eventually(t, "another waits", func() bool { return state().Waiting == i })
	}
	r.fails("speak", object{"text": "More"}, node.Transient, "which is the limit")
	r.do("stop", nil)
	ends(file, "stop")
	if samples, _ := convert(t, "-i", file, "-f", "s16le", "-"); len(bytes.Trim(samples, "\x00")) == 0 {
		t.Errorf("%s is silent", file)
	}

	file = begin()
	r.Halt()
	ends(file, "a halt")
	r.Resume()

	r.CallTimeout = time.Second
	if _, err := nodetest.Call[any](r.Node, "play", object{"file": "long.wav"}); err == nil {
		t.Error("ten minutes were played within a second")
	}
	r.CallTimeout = time.Minute
	ends(filepath.Dir(file), "a caller that gives up")

	r.Send("text", "A")
	eventually(t, "the input is spoken", func() bool {
		sounds, _ := filepath.Glob(filepath.Dir(file) + "/*.wav")
		content, _ := os.ReadFile(sounds[len(sounds)-1])
		return len(sounds) > 2 && len(content) > 48000 && state() == playingResult{}
	})

	file = begin()
	check(t, r.Stop())
	if left := users(t, file); len(left) > 0 {
		t.Errorf("%q outlived the node", left)
	}
}

// users returns the processes that have a text in their arguments.
func users(t *testing.T, text string) (found []string) {
	lines, err := filepath.Glob("/proc/[0-9]*/cmdline")
	check(t, err)
	for _, path := range lines {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(text)) {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

func TestMistakesInTheConfig(t *testing.T) {
	for key, value := range map[string]string{"device": "file:out.raw", "language": "-w x", "folder": "~/sounds", "max_size": "much"} {
		if _, err := nodetest.Try(t, Kind, nodetest.Setup{Config: object{key: value}}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %s gives %v", key, value, err)
		}
	}
}
