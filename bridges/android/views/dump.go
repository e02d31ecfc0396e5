package views

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"agentkit/bridges/uitree"
)

// The failures that uiautomator prints in place of a dump, with an exit status of 0.
var (
	ErrNotIdle = errors.New("uiautomator could not get idle state: the screen kept changing; wait for it to be still, or use the Portal")
	ErrNoRoot  = errors.New("the phone gave a null root node: it shows no window just now; wake it, and try again")
)

// ParseDump reads the output of `uiautomator dump`, with whatever was printed before and
// after the XML. Of a dump made with --windows, it reads the active window.
func ParseDump(data []byte) ([]*View, error) {
	data, err := decode(data)
	if err != nil {
		return nil, err
	}
	start := dumpStart(data)
	// After a failure, the XML that follows is an earlier dump's file.
	if err := dumpFailure(data[:start]); err != nil {
		return nil, err
	}
	if start == len(data) {
		if bytes.Contains(data, []byte(dumpedTo)) {
			return nil, errors.New("this is only uiautomator's message, and the XML is in the file that it names: fetch that, or dump to /dev/tty")
		}
		return nil, fmt.Errorf("uiautomator printed no XML, but %s", excerpt(data))
	}
	r := dumpReader{file: data, start: start, xml: xml.NewDecoder(bytes.NewReader(joinSurrogates(data[start:])))}
	r.xml.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return r.read()
}

// dumpedTo has Android's own spelling.
const dumpedTo = "UI hierchary dumped to"

// dumpStart returns the length of data if it has no XML. A stack trace before it may hold a "<".
func dumpStart(data []byte) int {
	start := len(data)
	for _, opening := range [...]string{"<?xml", "<!--", "<hierarchy", "<displays"} {
		if i := bytes.Index(data[:start], []byte(opening)); i >= 0 {
			start = i
		}
	}
	return start
}

func dumpFailure(noise []byte) error {
	switch {
	case bytes.Contains(noise, []byte("could not get idle state")):
		return ErrNotIdle
	case bytes.Contains(noise, []byte("null root node")):
		return ErrNoRoot
	}
	return nil
}

// excerpt quotes the first line of a program's message.
func excerpt(message []byte) string {
	line, _, _ := bytes.Cut(bytes.TrimSpace(message), []byte("\n"))
	if len(line) == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%.200q", bytes.TrimSpace(line))
}

var surrogates = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&#5[56]\d{3};&#5[67]\d{3};`) })

// joinSurrogates mends an emoji that was written as two references, and keeps every offset.
func joinSurrogates(data []byte) []byte {
	return surrogates().ReplaceAllFunc(data, func(pair []byte) []byte {
		high, _ := strconv.Atoi(string(pair[2:7]))
		low, _ := strconv.Atoi(string(pair[10:15]))
		if !utf16.IsSurrogate(rune(high)) || !utf16.IsSurrogate(rune(low)) {
			return pair
		}
		return fmt.Appendf(nil, "&#%013d;", utf16.DecodeRune(rune(high), rune(low)))
	})
}

type dumpReader struct {
	file  []byte
	start int
	xml   *xml.Decoder
	count int
}

func (r *dumpReader) offset() int { return r.start + int(r.xml.InputOffset()) }

func (r *dumpReader) read() ([]*View, error) {
	top := &View{}
	// open has, for each open element, the view that its children belong to.
	var open []*View
	for {
		at := r.offset()
		token, err := r.xml.Token()
		if err != nil {
			return nil, r.explain(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			parent := top
			if len(open) > 0 {
				parent = open[len(open)-1]
			} else if name := token.Name.Local; name != "hierarchy" && name != "displays" {
				return nil, uitree.ErrorAt(r.file, at, "expected the <hierarchy> of a uiautomator dump, not <%.40s>", name)
			}
			v, err := r.element(token, parent, len(open))
			if err != nil {
				return nil, uitree.ErrorAt(r.file, at, "%w", err)
			}
			open = append(open, v)
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) == 0 {
				return r.finish(top.Children)
			}
		}
	}
}

func (r *dumpReader) explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF) || ok && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return uitree.ErrorAt(r.file, len(bytes.TrimRight(r.file, " \t\r\n")), "the XML is cut short")
	case ok:
		return uitree.ErrorAt(r.file, r.offset()-1, "not XML: %.200s", syntax.Msg)
	}
	return uitree.ErrorAt(r.file, r.offset(), "not XML: %.200s", err.Error())
}

func (r *dumpReader) finish(roots []*View) ([]*View, error) {
	rest := r.file[r.offset():]
	if second := bytes.Index(rest, []byte("<hierarchy")); second >= 0 {
		return nil, uitree.ErrorAt(r.file, r.offset()+second, "a second dump starts here: keep one in a file")
	}
	if err := dumpFailure(rest); err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, ErrNoRoot
	}
	return roots, nil
}

// element returns the view that an element's children belong to. Appium names a view's
// element after its class, so every element that is not the frame of a dump is a view.
func (r *dumpReader) element(e xml.StartElement, parent *View, depth int) (*View, error) {
	if r.count++; r.count > maxViews {
		return nil, errTooMany
	} else if depth > maxDepth {
		return nil, errTooDeep
	}
	switch e.Name.Local {
	case "hierarchy", "displays", "display":
		return parent, nil
	case "window":
		for _, a := range e.Attr {
			if a.Name.Local == "active" && a.Value == "false" {
				return &View{}, nil
			}
		}
		return parent, nil
	}
	v, shown, err := dumpedView(e)
	if shown {
		parent.Children = append(parent.Children, v)
	}
	return v, err
}
