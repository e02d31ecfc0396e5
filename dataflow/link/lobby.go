package link

import (
	"net"
	"slices"
	"sync"
)

// maxLobby bounds the handshakes in progress.
const maxLobby = 256

// lobby holds the connections that have not yet said who they are.
type lobby struct {
	mu      sync.Mutex
	waiting []guest
}

type guest struct {
	conn net.Conn
	host string
}

// enter makes room, if it must, at the cost of the host that has the most waiting.
// So one host's idle connections keep no other host out.
func (l *lobby) enter(conn net.Conn) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) >= maxLobby {
		counts, most := map[string]int{}, 0
		for _, g := range l.waiting {
			counts[g.host]++
			most = max(most, counts[g.host])
		}
		oldest := slices.IndexFunc(l.waiting, func(g guest) bool { return counts[g.host] == most })
		_ = l.waiting[oldest].conn.Close()
		l.waiting = slices.Delete(l.waiting, oldest, oldest+1)
	}
	l.waiting = append(l.waiting, guest{conn, hostOf(conn)})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = slices.DeleteFunc(l.waiting, func(g guest) bool { return g.conn == conn })
	}
}

func hostOf(conn net.Conn) string {
	host, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	return host
}
