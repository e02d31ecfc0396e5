package browser

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// reachOut tries to fetch and to open a WebSocket, and then tells its own site.
const reachOut = `fetch('OTHER/fetch').catch(() => {}).then(() => {
	new WebSocket('OTHER/socket'.replace('http', 'ws')).onclose = () => fetch('/tried?' + WHO)
});`

func TestAllowedHosts(t *testing.T) {
	for _, name := range []string{"another port", "another name"} {
		t.Run(name, func(t *testing.T) {
			forbidden := newSite(t, nil)
			other := forbidden.URL
			if name == "another name" {
				other = strings.Replace(other, "127.0.0.1", "localhost", 1)
			}
			script := func(who string) string { return strings.ReplaceAll(reachOut, "WHO", "'"+who+"'") }
			pages := map[string]string{
				"/": `<title>Home</title><link rel=preconnect href=OTHER><link rel=prefetch href=OTHER/prefetch>
					<script type=speculationrules>{"prefetch": [{"urls": ["OTHER/early"]}], "prerender": [{"urls": ["OTHER/earlier"]}]}</script>
					<img src=OTHER/image><img src=/away><iframe src=OTHER/frame></iframe><iframe src=/frame></iframe>
					<a href=OTHER/link>Link</a> <a href=/away>Redirect</a> <a href=OTHER/tab target=_blank>Tab</a>
					<button onclick="window.open('/away')">Window</button> <a href=/away download>File</a>
					<form method=post action=OTHER/form><button>Form</button></form>
					<script>` + script("page") + `navigator.sendBeacon('OTHER/beacon'); new Worker('/worker.js');
					new SharedWorker('/shared.js'); navigator.serviceWorker.register('/service.js')</script>`,
				"/frame": `<script>` + script("frame") + `</script>`, "/worker.js": script("worker"),
				"/shared.js": script("shared"), "/service.js": script("service"),
			}
			for path, page := range pages {
				pages[path] = strings.ReplaceAll(page, "OTHER", other)
			}
			s := newSite(t, pages)
			s.Handle("/away", http.RedirectHandler(other+"/redirected", http.StatusFound))
			allowed := s.host()
			if name == "another name" {
				allowed = "127.0.0.1"
			}
			d := open(t, object{"url": s.URL, "allow": []string{allowed}})
			for _, who := range []string{"page", "frame", "worker", "shared", "service"} {
				s.await(t, "/tried?"+who)
			}

			for _, action := range []string{"navigate", "open_tab", "download"} {
				d.fails(action, object{"url": other}, node.Denied, "is not an allowed host")
				d.fails(action, object{"url": s.URL + "/away"}, node.Denied, "is not an allowed host")
			}
			for _, control := range []string{"Link", "Redirect", "Tab", "Window", "Form"} {
				r := d.click(control)
				d.notes(r, "a navigation was blocked: "+strings.TrimPrefix(other, "http://"))
				if r.Title != "Home" || r.Pending != "" {
					t.Errorf("%s: got %+v", control, r)
				}
			}
			d.notes(d.click("File"), "was blocked")
			is(t, d.tabs(), "Home*")
			forbidden.untouched(t)
		})
	}
}

func TestAllowedHostsHoldForWebRTC(t *testing.T) {
	forbidden, s := newSite(t, nil), newSite(t, nil)
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	heard := make(chan bool)
	go func() {
		_, _, err := udp.ReadFrom(make([]byte, 1))
		heard <- err == nil
	}()
	d := open(t, object{"url": s.URL, "allow": []string{s.host()}})
	d.eval(fmt.Sprintf(`
		const peer = new RTCPeerConnection({iceServers: [{urls: ['stun:%s', 'turn:%s?transport=tcp'], username: 'a', credential: 'b'}]});
		peer.createDataChannel('x');
		await new Promise(done => { peer.onicecandidate = e => e.candidate || done(); peer.onicecandidateerror = () => done(); peer.setLocalDescription() })`,
		udp.LocalAddr(), forbidden.host()))
	_ = udp.Close()
	is(t, <-heard, false)
	forbidden.untouched(t)
}

func TestFileAddresses(t *testing.T) {
	dir := t.TempDir()
	secret := filepath.Join(dir, "skills", "secret.js")
	write(t, secret, `document.title = 'Leaked'`)
	write(t, filepath.Join(dir, "page.html"), `<title>Local</title><script src=skills/secret.js></script><script src=alias.js></script>
		<iframe src=skills/secret.js></iframe><a href=skills/secret.js>Secret</a> <a href=skills/>Listing</a>`)
	if err := os.Symlink(secret, filepath.Join(dir, "alias.js")); err != nil {
		t.Fatal(err)
	}
	d := open(t, object{"allow_file": true}, filepath.Dir(secret))

	r := d.do("navigate", object{"url": "file://" + dir + "/page.html"})
	is(t, r.Title, "Local")
	if text := call[object](d, "snapshot", nil)["text"].(string); strings.Contains(text, "Leaked") {
		t.Errorf("a frame shows the file:\n%s", text)
	}
	for _, link := range []string{"Secret", "Listing"} {
		r := d.click(link)
		d.notes(r, "is protected")
		is(t, r.Title, "Local")
	}
	for _, path := range []string{secret, dir + "/alias.js", dir + "/x/../%73kills/secret.js", dir + `/x\..\skills\secret.js`, dir + "/ski\tlls/secret.js"} {
		if _, err := nodetest.Call[any](d.Node, "navigate", object{"url": "file://" + path}); node.ClassOf(err) != node.Denied && node.ClassOf(err) != node.Invalid {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
