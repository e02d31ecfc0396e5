// Command site is the example's stand-in for a page that asks for a one-time code.
// Unlike a real one, it always expects the same code.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	maxForm = 1 << 10

	page = `<!doctype html>
<title>Door</title>
<h1>Door</h1>
%s
`
	form = `<form method="post">
  <label>Code <input name="code" inputmode="numeric" autocomplete="one-time-code" required></label>
  <button>Verify</button>
</form>`
)

func main() {
	port := flag.Int("port", 8702, "the port on 127.0.0.1, or 0 for any")
	code := flag.String("code", "482913", "the code to accept; the default is the simulated phone's")
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(*port))
	if err != nil {
		log.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { show(w, form) })
	routes.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		answer := "Wrong code"
		if r.FormValue("code") == *code {
			answer = "Access granted"
		}
		log.Print(answer)
		show(w, `<p role="status">`+answer+`</p>`)
	})
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: http.MaxBytesHandler(routes, maxForm), ReadTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}

func show(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if _, err := fmt.Fprintf(w, page, body); err != nil {
		log.Print(err)
	}
}
