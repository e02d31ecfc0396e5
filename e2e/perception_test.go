//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/desktop/desktoptest"
	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
	"agentkit/bridges/ocr/ocrtest"
)

const canvasFlow = `
nodes:
  - {id: plain, kind: browser, config: {url: "${SITE}", width: 480, height: 240}}
  - {id: dense, kind: browser, config: {connect: "${DENSE}", fallback_chain: [tree, ocr, vision], vision: eyes}}
  - {id: eyes, kind: ai}
`

// canvasPage is scrolled, so that the page's coordinates are not those of the view.
// Its icon is the only thing in pure red.
const canvasPage = `<!doctype html><meta charset="utf-8"><title>Game</title>
<body style="margin: 900px 0 900px 20px"><canvas style="width: 440px; height: 170px"></canvas>
<script>
  const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [440 * devicePixelRatio, 170 * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const buttons = [["Start", 10, 10], ["开始游戏", 160, 10], ["", 310, 10], ["Search", 10, 70]];
  let typed = "";
  function draw(label, x, y) {
    pen.fillStyle = label ? "#e4e4e4" : "#f00";
    pen.fillRect(x, y, 120, 40);
    pen.fillStyle = "#000";
    pen.font = "20px sans-serif";
    pen.fillText(label, x + 16, y + 27);
  }
  const report = (body) => fetch("/", {method: "POST", body});
  buttons.forEach((button) => draw(...button));
  canvas.onclick = ({offsetX, offsetY}) => {
    const hit = buttons.find(([, x, y]) => offsetX > x && offsetX < x + 120 && offsetY > y && offsetY < y + 40);
    report((hit ? hit[0] || "icon" : "miss") + "@" + devicePixelRatio);
    if (hit?.[0] === "Start") draw("Running", 10, 125);
  };
  canvas.onmousemove = ({offsetX, offsetY}) => { if (offsetX < 130 && offsetY > 125) draw("Hovered", 160, 125); };
  onkeypress = ({key}) => { draw(typed += key, 10, 70); if (typed === "cats") report(typed); };
  scrollTo(0, 880);
</script>`

const canvasSkill = `
workflow:
  - {step_id: start, action: plain.click, params: {target: {role: button, name: Start}, timeout: 0s}, fallback_chain: [tree, ocr]}
  - {step_id: chinese, action: plain.click, params: {target: {name: 开始游戏}}, fallback_chain: [ocr]}
  - {step_id: hover, action: plain.hover, params: {target: {name: Running}}, fallback_chain: [ocr]}
  - {step_id: search, action: plain.type, params: {target: {text: Search}, text: cats}, fallback_chain: [ocr]}
success_criteria:
  - condition: start.perception == "ocr" && start.changes contains "Running" && !chinese.changed
  - condition: hover.perception == "ocr" && hover.changes contains "Hovered"
  - {type: element_exists, condition: {node: plain, target: {text: Running}, fallback_chain: [ocr]}}
`

// denseChromium starts a browser whose screen has a scale factor of 2, and returns its DevTools address.
func denseChromium(t *testing.T) (address string) {
	profile := t.TempDir()
	flags := []string{"--remote-debugging-port=0", "--force-device-scale-factor=2", "--window-size=520,400"}
	process, err := chromium.Start(t.Context(), chromium.Options{Profile: profile, Flags: flags})
	check(t, err)
	t.Cleanup(func() { _ = process.Close() })
	check(t, until(func() error {
		text, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, whole := strings.Cut(string(text), "\n")
		if address = "127.0.0.1:" + port; !whole {
			return fmt.Errorf("the browser has not named its port: %q", text)
		}
		return nil
	}))
	return address
}

// findsRed is a scripted model. Asked for an icon, it gives the box of what is red in its picture.
func findsRed(turn llmtest.Turn) llmtest.Answer {
	question := turn.Messages[0]
	answer := llmtest.Answer{Text: `{"matches": []}`, Usage: llm.Usage{Input: 700, Output: 30}}
	img, err := png.Decode(bytes.NewReader(question.Images[0].Data))
	if err != nil || !strings.Contains(question.Text, "red icon") {
		return answer
	}
	var box image.Rectangle
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if r, g, b, _ := img.At(x, y).RGBA(); r == 0xffff && g+b == 0 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	answer.Text = fmt.Sprintf(`{"matches": [{"text": "", "left": %d, "top": %d, "right": %d, "bottom": %d, "confidence": 0.9}]}`, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
	return answer
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

func TestACanvasIsWorkedByOCRAndByAModel(t *testing.T) {
	chromiumtest.Need(t)
	ocrtest.Need(t)
	t.Parallel()
	var mu sync.Mutex
	var heard []string
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			mu.Lock()
			defer mu.Unlock()
			heard = append(heard, string(body))
		}
		_, _ = io.WriteString(w, canvasPage)
	}))
	t.Cleanup(site.Close)
	model, dense := llmtest.Start(t, findsRed), denseChromium(t)
	e := example{testWorld(t, canvasFlow), t}
	e.env = append(append(e.env, model.Env()...), "SITE="+site.URL, "DENSE="+dense)
	e.write("skills/play.yml", canvasSkill)
	e.useOwnTempDir()
	e.serve()
	call := func(code int, args ...string) string {
		t.Helper()
		return e.agentkit(code, append([]string{"call", "--json"}, args...)...).stdout
	}

	call(0, "plain.wait", "target.role=canvas")
	wantAll(t, call(1, "plain.click", "target.name=Start", "timeout=0s"), "drawn in canvas", "fallback_chain")
	e.agentkit(0, "skill", "run", "play")

	call(0, "dense.navigate", "url="+site.URL)
	wantAll(t, call(0, "dense.snapshot"), `\"Start\" x=`, `\"开始游戏\" x=`, `"perception":"ocr"`)
	wantAll(t, call(0, "dense.click", "target.name=开始游戏", "timeout=0s"), `"perception":"ocr"`)
	wantAll(t, call(0, "dense.click", "target.name=the red icon", "target.within.role=canvas", "timeout=0s"), `"perception":"vision"`)
	wantAll(t, e.agentkit(0, "runs", "--json").stdout, `"tokens":730`)

	var failed struct {
		Error struct{ Class, Message string }
	}
	check(t, json.Unmarshal([]byte(call(1, "dense.click", "target.name=Quit", "timeout=300ms")), &failed))
	wantAll(t, failed.Error.Class+" "+failed.Error.Message, "perception ", "tree: nothing matches", `ocr: "Quit" is not among`, `"Start"`, "vision: eyes.locate does not see it")
	if asked := len(model.Turns()); asked != 2 {
		t.Errorf("the model was asked %d times, want once for each of two calls", asked)
	}
	e.await("the page's events", "[Start@1 开始游戏@1 Search@1 cats 开始游戏@2 icon@2]", func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(heard)
	})
	e.stop()
}

// xmessage has no accessibility, and prints the button that ends it. Nor has bareField, which prints what is typed.
const bareFlow = `
nodes:
  - id: desk
    kind: desktop
    config:
      display: virtual
      size: 640x480
      apps:
        ask: [sh, -c, 'exec xmessage -print -geometry 300x100+200+150 -buttons Later,Start "Shall the pump run" > "$0"', "${ANSWER}"]
        form: [sh, -c, 'NO_AT_BRIDGE=1 exec /usr/bin/python3 -uc "$1" > "$0"', "${ANSWER}", "${FIELD}"]
`

const bareField = `
import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
window, box, field = Gtk.Window(title="Form"), Gtk.Box(margin=20, spacing=20), Gtk.Entry(placeholder_text="Your name")
field.connect("changed", lambda _: field.get_text() == "Ada" and print("typed Ada"))
box.add(Gtk.Button(label="Help"))
box.add(field)
window.add(box)
window.show_all()
Gtk.main()
`

func TestAWindowWithoutAccessibilityIsWorkedByOCR(t *testing.T) {
	desktoptest.Need(t, "xmessage", "/usr/lib/python3/dist-packages/gi")
	ocrtest.Need(t)
	t.Parallel()
	e := example{testWorld(t, bareFlow), t}
	_, env := desktoptest.Home(t)
	e.env = append(append(e.env, env...), "ANSWER="+e.path("answer"), "FIELD="+bareField)
	e.useOwnTempDir()
	e.serve()
	e.agentkit(0, "call", "desk.launch", "app=ask")
	wantAll(t, e.agentkit(1, "call", "desk.click", "target.name=Start", "timeout=0s", "--json").stdout, "drawn in window", "fallback_chain")
	clicked := e.agentkit(0, "call", "desk.click", "--json", "--params", `{"target": {"name": "Start"}, "timeout": "1s", "fallback_chain": ["tree", "ocr"]}`)
	wantAll(t, clicked.stdout, `"perception":"ocr"`, `"method":"input"`)
	e.await("xmessage's answer", "Start", func() string { return e.read("answer") })

	e.agentkit(0, "call", "desk.launch", "app=form")
	typed := e.agentkit(0, "call", "desk.type", "--json", "--params", `{"target": {"name": "Your name"}, "text": "Ada", "timeout": "20s", "fallback_chain": ["ocr"]}`)
	wantAll(t, typed.stdout, `"perception":"ocr"`, `"method":"input"`, "not read back")
	e.await("the field's text", "typed Ada", func() string { return e.read("answer") })
	e.stop()
}
