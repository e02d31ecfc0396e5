package screen

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/dataflow/node/nodetest"
)

func TestBuiltInWords(t *testing.T) {
	w := declareWords(nil, Config{})
	for _, text := range []string{
		"Pay now", "PAY", "pay $5", "Ｐａｙ", "P\u200bay", "Pay\u200bnow", "De\u00adlete", "delete_row", "🗑️Delete", "Place  order", "Order", "order!",
		"立即支付", "删 除", "确认刪除此项", "删\u200d除", "点击Pay按钮", "轉帳",
	} {
		if !w.in(text) {
			t.Errorf("%q is not critical", text)
		}
	}
	for _, text := range []string{"", "Payload", "PayPal history", "Repay", "Deleted items", "Sort order", "Order history", "Check out our blog", "支持，付出", "保存"} {
		if w.in(text) {
			t.Errorf("%q is critical", text)
		}
	}
}

func TestTheDocsListEveryBuiltInWord(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/screens.md")
	if err != nil {
		t.Fatal(err)
	}
	for word := range strings.SplitSeq(builtInWords, ",") {
		if !strings.Contains(string(docs), "`"+word+"`") {
			t.Errorf("docs/screens.md lacks %q", word)
		}
	}
}

func TestWordsAreConfigured(t *testing.T) {
	if w := declareWords(nil, Config{MoreCriticalWords: []string{"Löschen"}}); !w.in("LÖSCHEN") || !w.in("Pay") {
		t.Error("more_critical_words does not add")
	}
	s := new(simulator)
	s.root = page(s.reports("pay", el("button", "Pay")))
	r := &rig{simulator: s, t: t, node: nodetest.Start(t, s.kind(), nodetest.Setup{Config: object{"critical_words": []string{}}})}
	r.node.Approve = func(string) bool { return false }
	r.do("click", object{"target": named("Pay")})

	_, err := nodetest.Try(t, new(simulator).kind(), nodetest.Setup{Config: object{"more_critical_words": []string{" !"}}})
	if err == nil || !strings.Contains(err.Error(), "no letter or digit") {
		t.Errorf("got %v", err)
	}
}

func TestAWordIsFoundWhateverIsAroundIt(t *testing.T) {
	w := declareWords(nil, Config{})
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"pay", "Place Order", "删除"}).Draw(t, "word")
		if text := rapid.String().Draw(t, "before") + " " + word + " " + rapid.String().Draw(t, "after"); !w.in(text) {
			t.Errorf("%q is not critical", text)
		}
	})
}

func FuzzWord(f *testing.F) {
	f.Add("=Pay\u200b 删除")
	f.Fuzz(func(t *testing.T, word string) {
		if pattern, err := parseWord(word); err == nil && !(words{pattern}).in(word) {
			t.Errorf("%q does not match itself", word)
		}
	})
}
