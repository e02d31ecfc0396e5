package main

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	deskPage = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Help desk</title>
<h1>Help desk</h1>%s
<p>Open tickets: %d</p>
<p>Closed tickets: 52</p>
<form method="post" action="/"><label>Title <input name="title" required></label> <button>File ticket</button></form>`
	openTickets = 14
	maxForm     = 64 << 10
)

// desk is a one-page web site that records the tickets filed with it.
type desk struct {
	mu      sync.Mutex
	tickets []string
}

func (d *desk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" {
		http.NotFound(w, r)
		return
	}
	if r.Method == http.MethodPost {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		title := strings.TrimSpace(r.PostFormValue("title"))
		d.mu.Lock()
		d.tickets = append(d.tickets, title)
		d.mu.Unlock()
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	filed, status := d.filed(), ""
	if len(filed) > 0 {
		status = `<p role="status">Filed: ` + html.EscapeString(filed[len(filed)-1]) + `</p>`
	}
	_, _ = fmt.Fprintf(w, deskPage, status, openTickets+len(filed)) // the browser may have left
}

func (d *desk) filed() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.tickets)
}
