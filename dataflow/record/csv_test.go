package record

import (
	"fmt"
	"strings"
	"testing"
)

func TestValuesThatFitNoColumnsAreKeptOrNoted(t *testing.T) {
	var keys []string
	for i := range maxColumns + 1 {
		keys = append(keys, fmt.Sprintf(`"k%03d":1`, i))
	}
	wide := "{" + strings.Join(keys, ",") + "}"
	var entries []Entry
	for _, text := range []string{`{"a":{"b":-1.5}}`, `{"a":{"b":1},"a.b":2}`, wide, `{"a":{"b":2},"long":"` + strings.Repeat("x", maxCell+1) + `"}`} {
		entries = append(entries, Entry{Source: "n/o", Message: jsonMessage(1, text)})
	}
	data, _ := encode(t, entries...)
	f, _ := read(t, data)
	var out strings.Builder
	omitted, err := f.WriteCSV(&out, nil, func(text string) string { return "<" + text + ">" })
	must(t, err)
	rows := strings.Split(out.String(), "\r\n")
	for i, want := range []string{
		"missing,<value>,<value.a.b>,metadata,note", ",,,,-1.5,,", `,<{"a":{"b":1},"a.b":2}>,,,`, ",<" + wide + ">,,,", ",,2,,<left out: json, ", ",<cut>,",
	} {
		if !strings.Contains(rows[i], want) || omitted != 1 {
			t.Errorf("row %d is %.200q, want %.200q in it; %d omitted", i, rows[i], want, omitted)
		}
	}
}
