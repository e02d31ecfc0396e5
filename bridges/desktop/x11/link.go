package x11

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/randr"
	"github.com/jezek/xgb/xproto"
)

const (
	// stepLimit is how long one step may take. The waits within a step are all shorter.
	stepLimit = 10 * time.Second
	// maxSteps bounds the steps under way, which a server that hangs keeps from ending.
	maxSteps = 16
)

const (
	atomNames = `WM_PROTOCOLS WM_DELETE_WINDOW WM_TAKE_FOCUS _NET_WM_PING _NET_WM_NAME _NET_WM_PID _NET_CLIENT_LIST _NET_ACTIVE_WINDOW
		_NET_WM_STATE _NET_WM_STATE_HIDDEN _NET_WM_STATE_MODAL _NET_WM_STATE_MAXIMIZED_HORZ _NET_WM_STATE_MAXIMIZED_VERT _NET_WM_STATE_FULLSCREEN
		_NET_WM_DESKTOP _NET_CURRENT_DESKTOP _GTK_FRAME_EXTENTS _NET_WM_WINDOW_TYPE _NET_WM_WINDOW_TYPE_TOOLTIP`
	extensionNames = "XTEST XKEYBOARD XInputExtension XINERAMA RANDR X-Resource MIT-SCREEN-SAVER XWAYLAND"
)

// link is a connection on which nothing waits for ever.
type link struct {
	name       string
	conn       net.Conn
	x          *xgb.Conn
	setup      *xproto.SetupInfo
	screen     *xproto.ScreenInfo
	root       xproto.Window
	atoms      map[string]xproto.Atom
	extensions map[string]*xproto.QueryExtensionReply

	limit time.Duration
	steps chan struct{}
	// lost is closed once the connection has ended.
	lost chan struct{}
}

// connect returns a link on which [link.listen] must be called.
func connect(ctx context.Context, env []string) (*link, error) {
	l := &link{name: getenv(env, "DISPLAY"), limit: stepLimit, steps: make(chan struct{}, maxSteps), lost: make(chan struct{})}
	if l.name == "" && getenv(env, "WAYLAND_DISPLAY") != "" {
		return nil, ErrWayland
	} else if l.name == "" {
		return nil, ErrNoDisplay
	}
	at, err := parseAddress(l.name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.limit, l.silence())
	defer cancel()
	if l.conn, err = at.dial(ctx); err != nil {
		return nil, fmt.Errorf("no X server answers at display %s: %w", l.name, err)
	}
	spare := context.AfterFunc(ctx, func() { _ = l.conn.Close() })
	err = l.greet(at, env)
	if !spare() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = l.conn.Close()
		return nil, err
	}
	return l, nil
}

func (l *link) greet(at address, env []string) (err error) {
	prepared.Do(prepareLibrary)
	l.x, err = xgb.NewConnNet(&socket{Conn: l.conn, in: bufio.NewReader(l.conn), cookie: at.cookie(env, l.conn.RemoteAddr())})
	if err != nil {
		return fmt.Errorf("display %s does not let this program in (%s); set XAUTHORITY to the file that its session uses",
			l.name, strings.TrimSpace(strings.TrimPrefix(err.Error(), "x protocol authentication refused: ")))
	}
	if l.setup = xproto.Setup(l.x); at.screen >= len(l.setup.Roots) {
		return fmt.Errorf("display %s has no screen %d", l.name, at.screen)
	}
	l.screen = &l.setup.Roots[at.screen]
	l.root = l.screen.Root
	if err := l.learnNames(); err != nil {
		return fmt.Errorf("display %s: %w", l.name, err)
	}
	if l.isXWayland() {
		return ErrWayland
	}
	for _, name := range []string{"XTEST", "XKEYBOARD"} {
		if l.extensions[name] == nil {
			return fmt.Errorf("the X server of display %s lacks the extension %s", l.name, name)
		}
	}
	_, err = l.ask("XKEYBOARD", xkbUseExtension, uint16(1), uint16(0)).Reply()
	return err
}

func (l *link) learnNames() error {
	atoms, extensions := map[string]xproto.InternAtomCookie{}, map[string]xproto.QueryExtensionCookie{}
	for name := range strings.FieldsSeq(atomNames) {
		atoms[name] = xproto.InternAtom(l.x, false, uint16(len(name)), name)
	}
	for name := range strings.FieldsSeq(extensionNames) {
		extensions[name] = xproto.QueryExtension(l.x, uint16(len(name)), name)
	}
	l.atoms, l.extensions = map[string]xproto.Atom{}, map[string]*xproto.QueryExtensionReply{}
	for name, asked := range atoms {
		reply, err := asked.Reply()
		if err != nil {
			return err
		}
		l.atoms[name] = reply.Atom
	}
	for name, asked := range extensions {
		if reply, err := asked.Reply(); err != nil {
			return err
		} else if reply.Present {
			l.extensions[name], l.x.Extensions[name] = reply, reply.MajorOpcode
		}
	}
	return nil
}

// isXWayland goes by an extension, and in the older versions that lack it by the name of an output.
func (l *link) isXWayland() bool {
	if l.extensions["XWAYLAND"] != nil || l.extensions["RANDR"] == nil {
		return l.extensions["XWAYLAND"] != nil
	}
	resources, err := randr.GetScreenResourcesCurrent(l.x, l.root).Reply()
	if err != nil || len(resources.Outputs) == 0 {
		return false
	}
	output, err := randr.GetOutputInfo(l.x, resources.Outputs[0], resources.ConfigTimestamp).Reply()
	return err == nil && strings.HasPrefix(string(output.Name), "XWAYLAND")
}

// listen passes every event to hear, which must not wait. Errors that come this way are of
// requests that nobody checks, mostly on windows that have just gone.
func (l *link) listen(hear func(xgb.Event)) {
	go func() {
		defer close(l.lost)
		for {
			if event, err := l.x.WaitForEvent(); event != nil {
				hear(event)
			} else if err == nil {
				return
			}
		}
	}()
}

func (l *link) close() {
	_ = l.conn.Close()
	<-l.lost
}

func (l *link) silence() error {
	return fmt.Errorf("the X server of display %s does not answer", l.name)
}
func (l *link) loss() error { return fmt.Errorf("the X server of display %s is gone", l.name) }

// do runs a step, which waits on the server with no deadline, and returns early if the step cannot.
// The step then goes on once the server does, so it must look at its context before it acts.
func (l *link) do(ctx context.Context, step func(context.Context) error) error {
	_, err := get(ctx, l, func(ctx context.Context) (struct{}, error) { return struct{}{}, step(ctx) })
	return err
}

// get is [link.do] for a step with a result.
func get[T any](ctx context.Context, l *link, step func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, l.limit, l.silence())
	defer cancel()
	select {
	case l.steps <- struct{}{}:
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	var result T
	done := make(chan error, 1)
	go func() {
		defer func() { <-l.steps }()
		var err error
		result, err = step(ctx)
		// Steps pass over a window that does not answer, so one more question tells that from a lost server.
		if l.sync() != nil {
			err = l.loss()
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return none, err
		}
		return result, nil
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// sync returns once the server has done all that was asked before.
func (l *link) sync() error {
	_, err := xproto.GetInputFocus(l.x).Reply()
	return err
}

// ask and tell make a request that xgb does not know, with a reply and without.
func (l *link) ask(extension string, minor byte, fields ...any) *xgb.Cookie {
	return l.request(true, extension, minor, fields)
}

func (l *link) tell(extension string, minor byte, fields ...any) *xgb.Cookie {
	return l.request(false, extension, minor, fields)
}

func (l *link) request(reply bool, extension string, minor byte, fields []any) *xgb.Cookie {
	body, cookie := pack(fields...), l.x.NewCookie(true, reply)
	l.x.NewRequest(pack(l.extensions[extension].MajorOpcode, minor, uint16(1+len(body)/4), body), cookie)
	return cookie
}
