package browser

import (
	"net/http"
	"testing"

	"agentkit/dataflow/node"
)

func TestPlaying(t *testing.T) {
	const video = `<video src=/clip.webm muted loop autoplay></video>`
	s := newSite(t, map[string]string{"/frame": video, "/": `<style>video, iframe { width: 80px; height: 60px }</style>
		<section id=empty aria-label=Empty>No video</section>
		<video id=paused src=/clip.webm muted></video>
		<video id=ended src=/clip.webm muted></video>
		<video id=broken src=/frame></video>
		<video id=stalled muted></video>
		<section id=shadow aria-label=Shadow>In a shadow root <span id=host></span></section>
		<section id=framed aria-label=Framed><iframe id=frame></iframe></section>
		<section id=sound aria-label=Sound>Unseen <audio id=unseen src=/clip.webm loop></audio></section>
		<script>
		host.attachShadow({mode: 'closed'}).innerHTML = '` + video + `'
		frame.src = 'http://localhost:' + location.port + '/frame'
		// Its time moves, though it does not play.
		setInterval(() => { paused.currentTime = (paused.currentTime + 0.25) % 9 }, 200)
		// It gets the clip, and then waits for more.
		const source = new MediaSource()
		stalled.src = URL.createObjectURL(source)
		const ranDry = new Promise((resolve) => source.onsourceopen = async () => {
			const buffer = source.addSourceBuffer('video/webm; codecs=vp9')
			buffer.appendBuffer(await (await fetch('/clip.webm')).arrayBuffer())
			await new Promise((appended) => buffer.onupdateend = appended)
			source.duration = 60
			stalled.playbackRate = 16
			await stalled.play()
			const poll = () => stalled.currentTime > 9 && stalled.readyState < 3 ? resolve() : setTimeout(poll, 50)
			poll()
		})
		ended.playbackRate = 16
		const ready = Promise.all([ranDry, ended.play(), new Promise((resolve) => ended.onended = resolve)])
		</script>`})
	s.HandleFunc("/clip.webm", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "../../examples/video/site/clip.webm")
	})
	d := open(t, object{"url": s.URL})
	d.eval("ready.then(() => 0)")
	check := func(id, state string, fullscreen, muted bool) {
		t.Helper()
		params := object{"timeout": "300ms"}
		if state == "playing" {
			params["timeout"] = "20s"
		}
		if id != "" {
			params["target"] = object{"id": id}
		}
		got := call[playingResult](d, "playing", params)
		if want := (playingResult{state == "playing", state, got.Seconds, fullscreen, muted, false}); got != want || got.Playing && got.Seconds == 0 {
			t.Errorf("%q gives %+v, want %+v", id, got, want)
		}
	}
	check("", "playing", false, true)
	check("empty", "none", false, false)
	check("paused", "paused", false, true)
	check("ended", "ended", false, true)
	check("broken", "failed", false, false)
	check("stalled", "stalled", false, true)
	check("shadow", "playing", false, true)
	check("framed", "playing", false, true)
	d.do("fullscreen", object{"target": object{"id": "framed"}})
	check("framed", "playing", true, true)
	d.do("fullscreen", object{"off": true})
	d.eval("unseen.play()")
	check("sound", "playing", false, false)
	d.fails("playing", object{"timeout": "1m"}, node.Invalid, "from 0s to 20s")
}
