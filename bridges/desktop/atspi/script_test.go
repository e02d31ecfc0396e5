package atspi

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"
)

// thing is an object of a scripted program.
type thing struct {
	role       Role
	name, text string
	hidden     bool
	children   []string
	// cells is how many children it makes up as they are asked for, and top is the first in view.
	cells, top int
}

// script is a bus with scripted programs, in memory. It shows how the mirror takes what no real
// program would send, and nothing about any real toolkit.
type script struct {
	*Bus
	t      *testing.T
	socket net.Conn

	mu sync.Mutex
	// programs has the things of each by the last part of their paths.
	programs map[string]map[string]*thing
	// stopped holds the calls to each program that does not answer.
	stopped map[string][]*dbus.Message
	// asked has each call to a program, as "thing.Member".
	asked  []string
	onCall func(program string)
	queue  chan []byte
}

type reference struct {
	Program string
	Path    dbus.ObjectPath
}

const (
	first, second = ":1.1", ":1.2"
	pathPrefix    = "/org/a11y/atspi/accessible/"
)

func windowOf(things map[string]*thing, children ...string) map[string]*thing {
	things["root"], things["window"] = &thing{children: []string{"window"}}, &thing{role: RoleFrame, children: children}
	return things
}

func play(t *testing.T, programs map[string]map[string]*thing) *script {
	near, far := net.Pipe()
	s := &script{Bus: newBus(func() {}), t: t, socket: far, programs: programs, stopped: map[string][]*dbus.Message{}, queue: make(chan []byte, 1<<17)}
	s.conn = newConn(near, bufio.NewReader(near), s.onSignal)
	go func() {
		defer close(s.queue)
		for in := bufio.NewReader(far); ; {
			m, err := dbus.DecodeMessage(in)
			if err != nil {
				return
			}
			s.change(func() { s.serve(m) })
		}
	}()
	go func() {
		for data := range s.queue {
			_, _ = far.Write(data)
		}
	}()
	t.Cleanup(s.Close)
	return s
}

func (s *script) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func encoded(t testing.TB, order binary.ByteOrder, kind dbus.Type, fields map[dbus.HeaderField]any, body ...any) []byte {
	m := dbus.Message{Type: kind, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf(body...))}}
	for field, value := range fields {
		m.Headers[field] = dbus.MakeVariant(value)
	}
	var out bytes.Buffer
	if err := m.EncodeTo(&out, order); err != nil {
		t.Error(err)
	}
	return out.Bytes()
}

// emit sends an event about one of the first program's things.
func (s *script) emit(of, member, detail, other string) {
	s.queue <- encoded(s.t, binary.LittleEndian, dbus.TypeSignal, map[dbus.HeaderField]any{
		dbus.FieldSender: first, dbus.FieldPath: dbus.ObjectPath(pathPrefix + of), dbus.FieldInterface: prefix + "Event.Object", dbus.FieldMember: member,
	}, detail, int32(0), int32(0), dbus.MakeVariant(reference{first, dbus.ObjectPath(pathPrefix + other)}))
}

func (s *script) serve(m *dbus.Message) {
	field := func(f dbus.HeaderField) string { return fmt.Sprint(m.Headers[f].Value()) }
	to, id, member := field(dbus.FieldDestination), strings.TrimPrefix(field(dbus.FieldPath), pathPrefix), field(dbus.FieldMember)
	if held, stopped := s.stopped[to]; stopped {
		s.stopped[to] = append(held, m)
		return
	}
	if member == "Get" {
		member = m.Body[1].(string)
	}
	if s.asked = append(s.asked, id+"."+member); s.onCall != nil {
		s.onCall(to)
	}
	fields := map[dbus.HeaderField]any{dbus.FieldSender: to, dbus.FieldReplySerial: m.Serial()}
	value := s.answer(to, id, member, m.Body)
	switch {
	case value == nil:
		if fields[dbus.FieldErrorName] = daemonName + ".Error.UnknownMethod"; s.programs[to] == nil {
			fields[dbus.FieldErrorName], fields[dbus.FieldSender] = daemonName+".Error.ServiceUnknown", daemonName
		}
		s.queue <- encoded(s.t, binary.LittleEndian, dbus.TypeError, fields, "no")
		return
	case field(dbus.FieldMember) == "Get":
		value = dbus.MakeVariant(value)
	}
	s.queue <- encoded(s.t, binary.BigEndian, dbus.TypeMethodReply, fields, value)
}

func (s *script) answer(to, id, member string, args []any) any {
	ref := func(id string) reference { return reference{to, dbus.ObjectPath(pathPrefix + id)} }
	switch {
	case to == registryName:
		return []reference{{first, rootPath}, {second, rootPath}, {"no name", rootPath}}
	case member == "NameHasOwner":
		return s.programs[args[0].(string)] != nil
	case to == daemonName:
		return uint32(1)
	case s.programs[to] == nil:
		return nil
	}
	it, index := s.programs[to][id], 0
	if _, err := fmt.Sscanf(id, "cell%d", &index); err == nil {
		it = &thing{role: RoleTableCell, name: id}
	} else if it == nil {
		return nil
	}
	switch member {
	case "ToolkitName":
		return "gtk"
	case "GetRole":
		return uint32(it.role)
	case "Name":
		return it.name
	case "GetInterfaces":
		return []string{prefix + "Component", prefix + "Text"}
	case "GetState":
		if it.hidden {
			return []uint32{0, 0}
		}
		return []uint32{uint32(Showing), 0}
	case "GetExtents":
		return struct{ X, Y, Width, Height int32 }{0, 0, 100, 160}
	case "ChildCount":
		return int32(len(it.children) + it.cells)
	case "GetChildren":
		refs := []reference{}
		for _, child := range it.children {
			refs = append(refs, ref(child))
		}
		return refs
	case "GetChildAtIndex":
		return ref(fmt.Sprint("cell", args[0]))
	case "GetAccessibleAtPoint":
		return ref(fmt.Sprint("cell", it.top+int(args[1].(int32))/10))
	case "GetIndexInParent":
		return int32(index)
	case "CharacterCount":
		return int32(len(it.text))
	case "GetText":
		return it.text[:args[1].(int32)]
	}
	return nil
}

// resume lets a stopped program answer again.
func (s *script) resume(program string) {
	s.change(func() {
		held := s.stopped[program]
		delete(s.stopped, program)
		for _, m := range held {
			s.serve(m)
		}
	})
}

func (s *script) read() []View {
	s.t.Helper()
	views, err := s.Read(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return views
}

// objects reads, and returns the first program's objects by the last part of their paths.
func (s *script) objects() map[string]*Object {
	s.t.Helper()
	s.change(func() { s.asked = nil })
	view, objects := s.read()[0], map[string]*Object{}
	if view.Err != nil {
		s.t.Fatal(view.Err)
	}
	for o := range view.Windows[0].All() {
		id := strings.TrimPrefix(o.Path, pathPrefix)
		if objects[id] != nil {
			s.t.Errorf("%s is there twice", id)
		}
		objects[id] = o
	}
	return objects
}

func (s *script) wasAsked(call string) (asked bool) {
	s.change(func() { asked = slices.Contains(s.asked, call) })
	return asked
}
