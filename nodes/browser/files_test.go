package browser

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
)

func attachment(name, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
		_, _ = io.WriteString(w, content)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %.100q, %v; want %.100q", path, got, err, want)
	}
}

func TestDownload(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<title>Home</title><a href=/bill>Bill</a> <a href=/bill target=_blank>Elsewhere</a>
		<a href=/sly>Sly</a> <a href=/flow>Flow</a> <a href=/huge>Huge</a> <a href=/cut>Cut</a> <a href=/slow>Slow</a>
		<a href=/bill>Buy now</a> <a href="data:text/plain,made" download=made.txt>Made</a>
		<button onclick="this.textContent = 'Not today'">Nothing</button><script>document.cookie = 'user=me'</script>`})
	s.Handle("/bill", attachment("bill.txt", "12.50"))
	s.Handle("/sly", attachment("../../.profile", "sly"))
	s.Handle("/flow", attachment("dataflow.yml", "evil"))
	s.Handle("/huge", attachment("huge.txt", strings.Repeat("x", 2000)))
	s.Handle("/missing", http.NotFoundHandler())
	s.Handle("/moved", http.RedirectHandler("/shown.html", http.StatusFound))
	s.HandleFunc("/shown.html", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "<p>"+r.Header.Get("Cookie")) })
	s.HandleFunc("/cut", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "900")
		attachment("cut.txt", "half")(w, r)
	})
	finish := make(chan struct{})
	s.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/zip")
		attachment("slow.zip", "half")(w, r)
		w.(http.Flusher).Flush()
		select {
		case <-finish:
		case <-r.Context().Done():
		}
	})
	dir := t.TempDir()
	write(t, filepath.Join(dir, "dataflow.yml"), "nodes: []")
	d := open(t, object{"url": s.URL, "folder": dir, "max_size": "1kB"}, filepath.Join(dir, "dataflow.yml"))
	fetch := func(params object, name, content string) {
		t.Helper()
		r := call[downloadResult](d, "download", params)
		if r.Name != name || r.Size != int64(len(content)) || r.File.GetSize() != r.Size || r.Title != "Home" || r.Pending != "" {
			t.Errorf("got %+v", r)
		}
		holds(t, r.Path, content)
		holds(t, filepath.Join(dir, name), content)
	}

	fetch(object{"target": named("Bill")}, "bill.txt", "12.50")
	fetch(object{"target": named("Elsewhere")}, "bill (2).txt", "12.50")
	fetch(object{"url": s.URL + "/bill"}, "bill (3).txt", "12.50")
	fetch(object{"url": s.URL + "/moved"}, "shown.html", "<p>user=me")
	fetch(object{"target": named("Made")}, "made.txt", "made")
	fetch(object{"target": named("Flow")}, "dataflow (2).yml", "evil")
	holds(t, filepath.Join(dir, "dataflow.yml"), "nodes: []")
	if r := call[downloadResult](d, "download", object{"target": named("Sly")}); r.Name[0] == '.' {
		t.Errorf("got %+v", r)
	} else {
		holds(t, filepath.Join(dir, r.Name), "sly")
	}
	d.notes(d.click("Bill"), "downloaded bill (4).txt (5 bytes)")
	d.notes(d.click("Slow"), "slow.zip is downloading")
	close(finish)
	d.notes(d.do("eval", object{"script": "0"}), "downloaded slow.zip")

	d.fails("download", object{"target": named("Huge")}, node.Business, "over the size limit")
	d.fails("download", object{"target": named("Cut")}, node.Business, "broke off")
	d.fails("download", object{"url": s.URL + "/missing"}, node.Business, "status 404")
	d.fails("download", object{"target": named("Nothing"), "timeout": "200ms"}, node.Business, "Not today")
	d.fails("download", nil, node.Invalid, "either target or url")
	d.Approve = func(string) bool { return false }
	d.fails("download", object{"target": named("Buy now")}, node.Denied, "Buy now")
	if entries, _ := os.ReadDir(dir); len(entries) != 10 {
		t.Errorf("the folder holds %v", entries)
	}
	is(t, d.tabs(), "Home*")
}

// uploadSite records each file that its form sends as "name=content".
func uploadSite(t *testing.T) *site {
	s := newSite(t, map[string]string{"/": `<form method=post action=/send enctype=multipart/form-data>
		<input type=file name=f aria-label=Papers multiple> <input type=file name=f id=photo hidden>
		<button type=button onclick="photo.click()">Choose a photo</button>
		<button type=button onclick="fetch('/deleted')">Delete all</button> <button>Go</button></form>`})
	s.HandleFunc("/send", func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1 << 20); err != nil {
			t.Error(err)
			return
		}
		for _, part := range r.MultipartForm.File["f"] {
			file, _ := part.Open()
			content, _ := io.ReadAll(file)
			s.record(part.Filename + "=" + string(content))
		}
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	return s
}

func TestUpload(t *testing.T) {
	s, outside := uploadSite(t), t.TempDir()
	s.Handle("/bill", attachment("bill.txt", "12.50"))
	dir := filepath.Join(outside, "files")
	for name, content := range map[string]string{"a.txt": "one", "sub/账单.txt": "two", "skills/x.yml": "", "../private": "", "big": strings.Repeat("x", 2000)} {
		write(t, filepath.Join(dir, name), content)
	}
	if err := os.Symlink(filepath.Join(outside, "private"), filepath.Join(dir, "alias")); err != nil {
		t.Fatal(err)
	}
	d := open(t, object{"url": s.URL, "folder": dir, "max_size": "1kB"}, filepath.Join(dir, "skills"))
	bill := call[downloadResult](d, "download", object{"url": s.URL + "/bill"}).File

	renamed := object{"sha256": bill.Sha256, "mime": bill.Mime, "size": bill.Size, "name": "copy.txt"}
	d.do("upload", object{"target": named("Papers"), "files": []any{"sub/账单.txt", bill, renamed}})
	d.do("upload", object{"target": named("Choose a photo"), "files": "a.txt"})
	d.click("Go")
	for _, file := range []string{"账单.txt=two", "file.txt=12.50", "copy.txt=12.50", "a.txt=one"} {
		s.await(t, file)
	}

	for name, class := range map[string]node.Class{
		"../private": node.Denied, filepath.Join(outside, "private"): node.Denied, "alias": node.Denied, "skills/x.yml": node.Denied,
		"missing": node.Business, "big": node.Business, "sub": node.Invalid, "": node.Invalid,
	} {
		d.fails("upload", object{"target": named("Papers"), "files": []string{name}}, class, name)
	}
	d.Approve = func(string) bool { return false }
	d.fails("upload", object{"target": named("Delete all"), "files": "a.txt"}, node.Denied, "Delete all")
	is(t, s.saw("/deleted"), false)
}

func TestTheDefaultFolder(t *testing.T) {
	s := uploadSite(t)
	s.Handle("/bill", attachment("bill.txt", "12.50"))
	d := open(t, object{"url": s.URL})
	name := call[downloadResult](d, "download", object{"url": s.URL + "/bill"}).Name
	d.do("upload", object{"target": named("Papers"), "files": name})
	d.click("Go")
	s.await(t, "bill.txt=12.50")
	d.fails("upload", object{"target": named("Papers"), "files": "../staging"}, node.Denied, "leads out")
}
