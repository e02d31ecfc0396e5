package atspi

import "github.com/godbus/dbus/v5"

// maxInFlight is how many calls a program is sent before their answers are waited for.
const maxInFlight = 1024

// pipeline collects calls to a program, and sends them together.
type pipeline struct {
	program *Program
	conn    *conn
	calls   []*call
	thens   []func([]any)
}

// ask adds a call. Its answer goes to then, which may add more, and which gets nil if the call fails.
func (q *pipeline) ask(path, method string, then func([]any), args ...any) {
	q.add(path, prefix+method, then, args)
}

// get adds the reading of a property.
func (q *pipeline) get(path, iface, name string, then func([]any)) {
	q.add(path, properties+".Get", then, []any{prefix + iface, name})
}

func (q *pipeline) add(path, method string, then func([]any), args []any) {
	q.calls = append(q.calls, &call{to: q.program.name, path: path, method: method, args: args})
	q.thens = append(q.thens, then)
}

// after runs then once the calls that were added so far have their answers.
func (q *pipeline) after(then func()) {
	if len(q.thens) == 0 {
		then()
		return
	}
	q.calls, q.thens = append(q.calls, nil), append(q.thens, func([]any) { then() })
}

// drain makes the calls, until none is left.
func (q *pipeline) drain() error {
	for len(q.calls) > 0 {
		n := min(len(q.calls), maxInFlight)
		var round []*call
		for _, one := range q.calls[:n] {
			if one != nil {
				round = append(round, one)
			}
		}
		if err := q.conn.do(q.program.life, round, q.program.hear); err != nil {
			return err
		}
		for range n {
			one, then := q.calls[0], q.thens[0]
			q.calls, q.thens = q.calls[1:], q.thens[1:]
			switch {
			case one == nil:
				then(nil)
			case one.answer.kind != dbus.TypeError:
				then(one.answer.values())
			case hasLeft(one.answer.failure()):
				return ErrGone
			default:
				then(nil)
			}
		}
	}
	return nil
}
