// Command site is the example's stand-in for a help desk and a dashboard. It keeps all in memory.
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"html/template"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

//go:embed pages.html
var pages string

const maxForm = 64 << 10

type ticket struct {
	Number            int
	Details, Priority string
}

type site struct {
	routes http.ServeMux
	pages  *template.Template

	mu      sync.Mutex
	tickets []ticket
	alert   string
}

func main() {
	port := flag.Int("port", 8701, "the port on 127.0.0.1, or 0 for any")
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(*port))
	if err != nil {
		log.Fatal(err)
	}
	s := &site{pages: template.Must(template.New("").Parse(pages))}
	s.routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "dashboard", nil) })
	s.routes.HandleFunc("GET /alert", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "alert", s.alert) })
	s.routes.HandleFunc("POST /alert", s.setAlert)
	s.routes.HandleFunc("GET /tickets", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "tickets", s.tickets) })
	s.routes.HandleFunc("POST /tickets", s.fileTicket)
	s.routes.HandleFunc("GET /tickets/{number}", s.showTicket)
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: http.MaxBytesHandler(s, maxForm), ReadTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}

// ServeHTTP takes one request at a time.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes.ServeHTTP(w, r)
}

func (s *site) show(w http.ResponseWriter, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err := s.pages.ExecuteTemplate(w, page, data); err != nil {
		log.Print(err)
	}
}

func (s *site) setAlert(w http.ResponseWriter, r *http.Request) {
	s.alert = r.FormValue("text")
	w.WriteHeader(http.StatusNoContent)
}

func (s *site) fileTicket(w http.ResponseWriter, r *http.Request) {
	s.tickets = append(s.tickets, ticket{len(s.tickets) + 1, r.FormValue("details"), r.FormValue("priority")})
	http.Redirect(w, r, "/tickets/"+strconv.Itoa(len(s.tickets)), http.StatusSeeOther)
}

func (s *site) showTicket(w http.ResponseWriter, r *http.Request) {
	number, _ := strconv.Atoi(r.PathValue("number"))
	if number < 1 || number > len(s.tickets) {
		http.NotFound(w, r)
		return
	}
	s.show(w, "ticket", s.tickets[number-1])
}
