package doctor

import "path/filepath"

func (m machine) checkMedia(a *Area) {
	var outputs []string
	for _, card := range m.glob("/proc/asound/card[0-9]*") {
		number := filepath.Base(card)[len("card"):]
		if playback := m.glob("/dev/snd/pcmC" + number + "D*p"); len(playback) > 0 {
			a.Note("sound card plughw:%s", m.read(card, "id"))
			outputs = append(outputs, playback[0])
		}
	}
	if len(outputs) == 0 {
		a.Note("no sound card")
	}
	for _, program := range []string{"ffmpeg", "espeak-ng"} {
		if path, err := m.lookPath(program); err == nil {
			a.Note("%s is %s", program, path)
		} else if len(outputs) > 0 {
			a.Warn("the media kind needs "+program, "sudo apt install "+program)
		} else {
			a.Note("%s is not installed", program)
		}
	}
	// A sound server may play for a user who cannot open the card, and most flows make no sound.
	first := len(a.Problems)
	m.checkAccess(a, deviceGrant("sound", "audio", `SUBSYSTEM=="sound"`), outputs...)
	for i := range a.Problems[first:] {
		a.Problems[first+i].Warning = true
	}
}
