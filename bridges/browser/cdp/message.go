package cdp

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// message is a reply, which has an ID, or an event, which has a Method.
type message struct {
	ID      int64           `json:"id"`
	Result  json.RawMessage `json:"result"`
	Error   *Error          `json:"error"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Session string          `json:"sessionId"`
}

// command encodes a request. Methods and session ids are plain ASCII, which Go and JSON quote alike.
func command(id int64, session, method string, params []byte) []byte {
	text := make([]byte, 0, len(session)+len(method)+len(params)+64)
	text = strconv.AppendInt(append(text, `{"id":`...), id, 10)
	text = strconv.AppendQuote(append(text, `,"method":`...), method)
	if session != "" {
		text = strconv.AppendQuote(append(text, `,"sessionId":`...), session)
	}
	if string(params) != "null" {
		text = append(append(text, `,"params":`...), params...)
	}
	return append(text, '}')
}

// parse reads a message. The payload may be megabytes, and is decoded later or never,
// so it is not even scanned when the message is laid out as Chromium does it.
func parse(text []byte) (message, error) {
	if m, ok := parseEnds(text); ok {
		return m, nil
	}
	var m message
	err := json.Unmarshal(text, &m)
	return m, err
}

// parseEnds reads {"id":1,"result":{…}} and {"method":"M","params":{…}},
// each with perhaps a "sessionId" as its last member.
func parseEnds(text []byte) (m message, ok bool) {
	if text, ok = bytes.CutSuffix(text, []byte(`}`)); !ok {
		return m, false
	}
	if rest, quoted := bytes.CutSuffix(text, []byte(`"`)); quoted {
		start := bytes.LastIndexByte(rest, '"') + 1
		if text, ok = bytes.CutSuffix(rest[:start], []byte(`,"sessionId":"`)); !ok || !plain(rest[start:]) {
			return m, false
		}
		m.Session = string(rest[start:])
	}
	if !bytes.HasSuffix(text, []byte(`}`)) {
		return m, false
	}
	if id, rest, isReply := cutID(text); isReply {
		m.ID = id
		m.Result, ok = bytes.CutPrefix(rest, []byte(`"result":`))
		return m, ok
	}
	if text, ok = bytes.CutPrefix(text, []byte(`{"method":"`)); !ok {
		return m, false
	}
	method, rest, _ := bytes.Cut(text, []byte(`"`))
	m.Method = string(method)
	m.Params, ok = bytes.CutPrefix(rest, []byte(`,"params":`))
	return m, ok && plain(method)
}

// cutID takes `{"id":1,` off the start of a reply.
func cutID(text []byte) (id int64, rest []byte, ok bool) {
	if text, ok = bytes.CutPrefix(text, []byte(`{"id":`)); !ok {
		return 0, nil, false
	}
	digits, rest, _ := bytes.Cut(text, []byte(`,`))
	id, err := strconv.ParseInt(string(digits), 10, 64)
	return id, rest, err == nil
}

// plain reports whether the inside of a JSON string stands for itself.
func plain(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r == '\\' || r > '~' })
}
