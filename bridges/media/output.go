package media

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// keptSounds is how many files a simulated speaker keeps.
const keptSounds = 20

// An Output is where a speaker's sound goes.
type Output interface {
	// next returns ffmpeg's options for one sound, before its input and after, and the file if it makes one.
	next() (before, after []string, file string, err error)
}

// Device is an ALSA device. PulseAudio and PipeWire offer themselves as one, which unlike
// ffmpeg's own output for them plays a sound to its end.
type Device string

// Check refuses a name that defines a device, since such a one can write a file or run a program.
func (d Device) Check() error {
	const named = `^([\w-]{1,64}|(default|sysdefault|hw|plughw|dmix|front|hdmi|iec958|pulse|pipewire|bluealsa):[\w=,.:-]{1,128})$`
	if !regexp.MustCompile(named).MatchString(string(d)) {
		return fmt.Errorf("%.80q is not an ALSA device such as default or plughw:1,0; `aplay -L` lists them", d)
	}
	return nil
}

func (d Device) next() (before, after []string, file string, err error) {
	// ffmpeg takes a device's rate and channels as they are, and most take these.
	after = []string{"-ar", "48000", "-ac", "2", "-f", "alsa", "--", string(d)}
	return nil, after, "", d.Check()
}

// Simulated is a folder that stands in for a speaker. Each sound becomes a WAV file, numbered
// from 000001.wav, in about the time that it would take to play. Only the latest are kept.
type Simulated string

func (s Simulated) next() (before, after []string, file string, err error) {
	dir, err := filepath.Abs(string(s))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, nil, "", err
	}
	entries, err := os.ReadDir(dir)
	numbers, last := map[string]int{}, 0
	for _, entry := range entries {
		if n, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".wav")); err == nil {
			numbers[entry.Name()], last = n, max(last, n)
		}
	}
	for name, n := range numbers {
		if n <= last+1-keptSounds {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	file = filepath.Join(dir, fmt.Sprintf("%06d.wav", last+1))
	after = []string{"-ar", "48000", "-ac", "2", "-metadata", "comment=AgentKit's simulated speaker", "-flush_packets", "1", "-f", "wav", "file:" + file}
	return []string{"-re"}, after, file, err
}
