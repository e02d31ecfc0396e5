//go:build linux

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"agentkit/bridges/desktop/desktoptest"
)

const mediaFlow = `
nodes:
  - {id: desk, kind: desktop, config: {display: virtual, size: 160x120}}
  - {id: media, kind: media, config: {desktop: desk, session: false, folder: videos}}
`

// The speech would take minutes. The step that fails is taken only while it plays.
const failingShow = `
schema_version: "1.1"
skill_id: show
workflow:
  - {step_id: film, action: media.start_recording}
  - {step_id: talk, action: media.speak, params: {text: "TEXT", wait: false}}
  - {step_id: heard, action: media.playing}
  - {step_id: lost, if: heard.playing, action: desk.click, params: {target: {name: Absent}, timeout: 0s}}
`

func TestAFailedRunSilencesMediaAndKeepsItsVideo(t *testing.T) {
	t.Parallel()
	desktoptest.Need(t, "ffmpeg", "ffprobe", "espeak-ng")
	e := example{testWorld(t, mediaFlow), t}
	e.useDesktopHome()
	e.write("show.yml", strings.Replace(failingShow, "TEXT", strings.Repeat("7777777, ", 60), 1))
	e.write("astray.yml", mediaFlow+`  - {id: typo, kind: media, config: {desktop: dsk}}
  - {id: wrong, kind: media, config: {desktop: media}}
  - {id: far, kind: media, config: {desktop: desk}, deploy: {machine: pi}}`)
	wantAll(t, e.agentkit(2, "validate", "astray.yml").stderr, `no node "dsk" (did you mean "desk"?)`, `"media" is not of kind desktop`, `"desk" is on another machine`)
	e.serve()
	e.wantSkill("lost", "show.yml")
	e.await("the speaker", `"playing":false`, func() string { return e.agentkit(0, "call", "media.playing", "--json").stdout })
	wantAll(t, e.agentkit(0, "call", "media.stop_recording", "--json").stdout, `"truncated":true`, "a failed run")
	size, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "stream=width,height", "-of", "csv=p=0", e.path("videos/recording.mp4")).CombinedOutput()
	if err != nil || strings.TrimSpace(string(size)) != "160,120" {
		t.Errorf("the video is of %s: %v", size, err)
	}
	e.stop()
}
