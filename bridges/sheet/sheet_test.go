package sheet

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sampleBatch() Batch {
	return Batch{Key: "id", Rows: []map[string]Cell{
		{"id": {Text: "=a"}, "n": {Text: "1", Number: true}},
		{"id": {Text: "b"}, "n": {Text: "-2.5", Number: true}},
	}}
}

// saved gives what is added to each file.
var saved = map[string]string{
	"":                                       "\uFEFFid,n\r\n'=a,1\r\nb,-2.5\r\n",
	"\uFEFFid,n\r\n'=a,1\r\n":                "b,-2.5\r\n",
	"id,n\n=a,1":                             "\nb,-2.5\n",
	"id,n\r'=a,1\r":                          "b,-2.5\r",
	"id;n\r\n'=a;1\r\n":                      "b;-2,5\r\n",
	"id;n\r\n'=a;1.5\r\n":                    "b;-2.5\r\n",
	"id\tn\n'=a\t1,200\n":                    "b\t-2.5\n",
	"id\tn\n'=a\t1,2\n":                      "b\t-2,5\n",
	"sep=;\nid;n\n'=a;1\n":                   "b;-2,5\n",
	"N , note, \"ID\"\n1,x, '=a\n":           "-2.5,,b\n",
	"Report\n\nid,n\n,\n'=a,1\n":             "b,-2.5\n",
	"id,n\n\"'=a\",\"x\r\ny\"\nb\n":          "",
	"\xff\xfe" + wide("id\tn\r\n'=a\t1\r\n"): wide("b\t-2.5\r\n"),
}

func wide(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

func TestAFileIsContinuedAsItWasSaved(t *testing.T) {
	for before, want := range saved {
		if got, _, err := sampleBatch().AppendTo([]byte(before)); err != nil || string(got) != before+want {
			t.Errorf("%q: got %q, %v", before, got, err)
		}
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"id,n\ncaf\xe9,1\n": "CSV UTF-8", "PK\x03\x04\x00": "CSV UTF-8", "id,m\n": `no column "n"`, "x,1\n": `no column "id"`,
		"id,n,n\n": "2 columns", "id,n\n\"a,1\n": "line 2",
	} {
		if _, _, err := sampleBatch().AppendTo([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
	long := Batch{Key: "id", Rows: []map[string]Cell{{"id": {Text: "1234567890123456"}}}}
	if _, _, err := long.AppendTo([]byte("id\n1.23457E+15\n")); err == nil || !strings.Contains(err.Error(), "rounded") {
		t.Errorf("got %v", err)
	}
}

func TestTheMarkReturnsWhenItIsNeeded(t *testing.T) {
	got, _, err := Batch{Rows: []map[string]Cell{{"a": {Text: "é"}}}}.AppendTo([]byte("a\nx\n"))
	if err != nil || string(got) != "\uFEFFa\nx\né\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyFormulasAreGuarded(t *testing.T) {
	for text, want := range map[string]bool{
		"=1+1": true, "+49 30": true, "@x": true, "-1+2": true, "\t=1": true, " -x": true, "＝1": true, "-inf": true,
		"-5": false, "-1.5e3": false, "a=b": false, "'tis": false, "": false,
	} {
		if got := guard(text); (got != text) != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestRowsComeBackAndAreAddedOnce(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a1é=-+'\",;.\t\n |")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		b := Batch{Key: "id"}
		for _, id := range rapid.SliceOfNDistinct(text.Filter(func(s string) bool { return identity(s) != "" }), 1, 5, identity).Draw(t, "ids") {
			b.Rows = append(b.Rows, map[string]Cell{"id": {Text: id}, "v": {Text: text.Draw(t, "v")}})
		}
		content, _, err := b.AppendTo(nil)
		records, readErr := csv.NewReader(bytes.NewReader(content)).ReadAll()
		if err != nil || readErr != nil || len(records) != len(b.Rows)+1 {
			t.Fatalf("%q: %v, %v", content, err, readErr)
		}
		for i, row := range b.Rows {
			if got := records[i+1]; unguard(got[0]) != row["id"].Text || unguard(got[1]) != row["v"].Text || strings.IndexAny(got[1], "=+") == 0 {
				t.Fatalf("%v became %q", row, got)
			}
		}
		if _, added, err := b.AppendTo(content); added != 0 || err != nil {
			t.Fatalf("%q took %d rows again (%v)", content, added, err)
		}
	})
}

func FuzzAppend(f *testing.F) {
	for content := range saved {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, before []byte) {
		after, _, err := sampleBatch().AppendTo(before)
		if err != nil {
			return
		}
		if table, _ := parse(before, []string{"id", "n"}); table.header != nil && !bytes.HasPrefix(after, before) {
			t.Errorf("%q became %q", before, after)
		}
		if _, added, err := sampleBatch().AppendTo(after); added != 0 || err != nil {
			t.Errorf("%q took %d rows again (%v)", after, added, err)
		}
	})
}
