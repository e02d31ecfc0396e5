package simphone

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/android/simphone/widget"
)

// dumpTime is how long a dump stays connected: far less than a real one, but enough for two to collide.
const dumpTime = 2 * time.Millisecond

// uiautomator dumps the window that has the focus. Like the real one it exits with 0 when it has
// nothing to dump, and reports a file that it could not open, such as a missing /dev/tty, as written.
func (p *Phone) uiautomator(ctx context.Context, c *Call, args []string) int {
	if first(args) != "dump" {
		return c.Fail(1, "Usage: uiautomator <subcommand> [options]")
	}
	file := "/sdcard/window_dump.xml"
	for _, arg := range args[1:] {
		if file = c.Path(arg); strings.HasPrefix(arg, "-") {
			return c.Fail(1, "uiautomator: %s is not simulated", arg)
		}
	}
	var taken bool
	if p.Do(func() { taken, p.automating = p.automating, true }); taken {
		p.Do(func() {
			p.log.add(p.shell.NewPID(), 'E', "AndroidRuntime", "java.lang.IllegalStateException: UiAutomationService already registered!")
		})
		return c.Fail(137, "Killed")
	}
	select {
	case <-time.After(dumpTime):
	case <-ctx.Done():
	}
	return p.locked(c, func(c *Call, _ []string) int {
		switch p.automating = false; {
		case p.animating:
			return c.Fail(0, "ERROR: could not get idle state.")
		case p.asleep:
			return c.Fail(0, "ERROR: null root node returned by UiTestAutomationBridge.")
		}
		var b bytes.Buffer
		fmt.Fprintf(&b, `<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="%d">`, p.rotation)
		p.dumpNode(&b, p.focused().Nodes(), 0, 0)
		b.WriteString("</hierarchy>")
		_ = p.shell.Files.Write(file, 0o660, b.Bytes())
		return c.Say("UI hierchary dumped to: %s", file)
	}, nil)
}

func (p *Phone) dumpNode(b *bytes.Buffer, n *widget.Node, index, order int) {
	b.WriteString("<node")
	if n.Clickable && n.Enabled && !labelled(n) {
		b.WriteString(` NAF="true"`)
	}
	fmt.Fprintf(b, ` index="%d" text=%s resource-id=%s class=%s package=%s content-desc=%s`,
		index, p.attribute(n.Text), p.attribute(n.ID), p.attribute(n.Class), p.attribute(n.Package), p.attribute(n.Description))
	fmt.Fprintf(b, ` checkable="%t" checked="%t" clickable="%t" enabled="%t" focusable="%t" focused="%t" scrollable="%t"`,
		n.Checkable, n.Checked, n.Clickable, n.Enabled, n.Focusable, n.Focused, n.Scrollable)
	fmt.Fprintf(b, ` long-clickable="%t" password="%t" selected="false" bounds="%s"`, n.LongClickable, n.Password, corners(n.Bounds))
	if p.since(35) {
		fmt.Fprintf(b, ` drawing-order="%d" hint=%s`, order, p.attribute(n.Hint))
	}
	if !slices.ContainsFunc(n.Children, func(child *widget.Node) bool { return child.Visible }) {
		b.WriteString(" />")
		return
	}
	b.WriteByte('>')
	for i, child := range n.Children {
		if child.Visible {
			p.dumpNode(b, child, i, i+1)
		}
	}
	b.WriteString("</node>")
}

func labelled(n *widget.Node) bool {
	return n.Text != "" || n.Description != "" || slices.ContainsFunc(n.Children, labelled)
}

func corners(r image.Rectangle) string {
	return fmt.Sprintf("[%d,%d][%d,%d]", r.Min.X, r.Min.Y, r.Max.X, r.Max.Y)
}

// attribute quotes a value as Android's XML writer does: with apostrophes if it holds a quotation mark.
func (p *Phone) attribute(value string) string {
	quote := pick(strings.Contains(value, `"`), '\'', '"')
	var b strings.Builder
	b.WriteRune(quote)
	for _, r := range value {
		switch i := strings.IndexRune(`&<>'`, r); {
		case i >= 0 && (r != '\'' || r == quote):
			b.WriteString([...]string{"&amp;", "&lt;", "&gt;", "&apos;"}[i])
		case r > 0xffff && !p.since(26):
			b.WriteString("..")
		case r > 0xffff, r == '\n', r == '\r', r == '\t':
			fmt.Fprintf(&b, "&#%d;", r)
		case r < ' ', 0x7f <= r && r <= 0x9f && r != 0x85, 0xfdd0 <= r && r <= 0xfddf, r >= 0xfffe:
			b.WriteByte('.')
		default:
			b.WriteRune(r)
		}
	}
	b.WriteRune(quote)
	return b.String()
}
