// Command site is the example's stand-in for a webmail service, with made-up mail.
// Its account is "household", and its password that in AGENTKIT_SECRET_MAIL.
package main

import (
	"crypto/rand"
	_ "embed"
	"flag"
	"fmt"
	"html/template"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

//go:embed pages.html
var pages string

const (
	perPage = 3
	maxForm = 64 << 10
)

type message struct {
	ID                       int
	Subject, Invoice, Amount string
}

var inbox = []message{
	{0, "Bill for electricity, March", "E-2203", "$84.20"},
	{1, "Your billing address has changed", "", ""},
	{2, "Bill for water, first quarter", "W-0917", "$41.75"},
	{3, "The library has new opening hours", "", ""},
	{4, "Your parcel is on its way", "", ""},
	{5, "Bins are emptied a day later", "", ""},
	{6, "Bill for the roof repair", "R-0042", "$1,250.00"},
	{7, "Bill for electricity, February", "E-2202", "$91.05"},
}

type site struct {
	pages             *template.Template
	password, session string
}

func main() {
	port := flag.Int("port", 8702, "the port on 127.0.0.1, or 0 for any")
	flag.Parse()
	s := site{template.Must(template.New("").Parse(pages)), os.Getenv("AGENTKIT_SECRET_MAIL"), rand.Text()}
	if s.password == "" {
		log.Fatal("set AGENTKIT_SECRET_MAIL to the password that the site should ask for")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(*port))
	if err != nil {
		log.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "login", "") })
	routes.HandleFunc("POST /login", s.signIn)
	routes.HandleFunc("GET /{$}", s.private(s.list))
	routes.HandleFunc("GET /mail/{id}", s.private(s.open))
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: http.MaxBytesHandler(routes, maxForm), ReadTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}

func (s site) show(w http.ResponseWriter, page string, data any) {
	if err := s.pages.ExecuteTemplate(w, page, data); err != nil {
		log.Print(err)
	}
}

func (s site) signIn(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("account") != "household" || r.FormValue("password") != s.password {
		log.Print("refused a sign-in")
		s.show(w, "login", "Wrong account or password")
		return
	}
	log.Print("signed in")
	http.SetCookie(w, &http.Cookie{Name: "session", Value: s.session, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s site) private(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err != nil || cookie.Value != s.session {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		serve(w, r)
	}
}

func (s site) list(w http.ResponseWriter, r *http.Request) {
	from, _ := strconv.Atoi(r.FormValue("from"))
	from = min(max(from, 0), len(inbox))
	to := min(from+perPage, len(inbox))
	s.show(w, "inbox", map[string]any{"Messages": inbox[from:to], "Older": to % len(inbox)})
}

func (s site) open(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 0 || id >= len(inbox) {
		http.NotFound(w, r)
		return
	}
	log.Print("opened: ", inbox[id].Subject)
	s.show(w, "message", inbox[id])
}
