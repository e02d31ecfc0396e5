package screen

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agentkit/dataflow/node"
)

const (
	maxWords     = 1000
	maxWordBytes = 200
)

// builtInWords is listed in docs/screens.md. A word that is as often a noun, such as
// "order", counts only alone or in a phrase.
const builtInWords = "pay,make payment,make a payment,confirm payment,submit payment,send payment,complete payment," +
	"buy,purchase,checkout,=check out,donate,subscribe," +
	"=order,order now,place order,place your order,place the order,confirm order,submit order,complete order,cancel order," +
	"transfer,send money,withdraw,refund,sell," +
	"delete,erase,remove,destroy,wipe,purge,discard,uninstall,empty trash,move to trash,factory reset,close account,deactivate," +
	"支付,付款,付费,付費,缴费,繳費,购买,購買,抢购,搶購,订购,訂購,下单,下單,提交订单,提交訂單,确认订单,確認訂單,取消订单,取消訂單," +
	"结算,結算,结账,結賬,結帳,充值,儲值,捐款,订阅,訂閱,转账,转帐,轉賬,轉帳,汇款,匯款,提现,提現,退款,卖出,賣出," +
	"删除,刪除,移除,清除,清空,抹掉,抹除,擦除,销毁,銷毀,格式化,卸载,卸載,解除安裝,注销,註銷,恢复出厂,恢復出廠,恢復原廠"

// words is a list of critical words. Each is kept as what the spelling of a text must contain.
type words []string

func declareWords(d *node.Decl, c Config) (all words) {
	add := func(key string, list []string) {
		if len(list) > maxWords {
			d.Reject(key, fmt.Errorf("there are %d words, and the limit is %d", len(list), maxWords))
			return
		}
		for _, word := range list {
			if pattern, err := parseWord(word); err != nil {
				d.Reject(key, err)
			} else {
				all = append(all, pattern)
			}
		}
	}
	if c.CriticalWords == nil {
		c.CriticalWords = strings.Split(builtInWords, ",")
	}
	add("critical_words", c.CriticalWords)
	add("more_critical_words", c.MoreCriticalWords)
	return all
}

func parseWord(word string) (string, error) {
	if len(word) > maxWordBytes {
		return "", fmt.Errorf("%s is longer than %d bytes", quote(word), maxWordBytes)
	}
	pattern := spell(word)
	switch {
	case pattern == " ":
		return "", fmt.Errorf("%s has no letter or digit, so it would match nothing", quote(word))
	case strings.HasPrefix(word, "="):
		return "^" + pattern + "$", nil
	}
	return pattern, nil
}

// in reports whether any of the texts holds a critical word.
func (w words) in(texts ...string) bool {
	holds := func(text string) bool {
		spelt := "^" + spell(text) + "$"
		return slices.ContainsFunc(w, func(pattern string) bool { return strings.Contains(spelt, pattern) })
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		// An invisible character may sit inside a word, or stand between two.
		return text != "" && holds(text) || strings.ContainsFunc(text, invisible) && holds(strings.Map(invisibleToSpace, text))
	})
}

// stems returns a message with the English endings taken off its words, in two ways:
// "deleted" is "delete" and "deletion" too, and "discarded" is "discard".
func stems(message string) []string {
	var bare, withE []string
	for word := range strings.FieldsSeq(spell(message)) {
		for _, ending := range []string{"ed", "ing", "ion", "al", "ment", "es", "s"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 {
				bare, withE = append(bare, stem), append(withE, stem+"e")
			}
		}
	}
	return []string{strings.Join(bare, " "), strings.Join(withE, " ")}
}

func invisibleToSpace(r rune) rune {
	if invisible(r) {
		return ' '
	}
	return r
}

// spell returns the words of a text with one space around each. In a script that is
// written without spaces each character is a word, so that any run of them can be found.
func spell(text string) string {
	spelt := []byte{' '}
	part := func() {
		if spelt[len(spelt)-1] != ' ' {
			spelt = append(spelt, ' ')
		}
	}
	digit := false
	for _, r := range fold(text) {
		if unicode.IsDigit(r) != digit { // a button's badge or price may touch its word
			digit = !digit
			part()
		}
		switch {
		case unspaced(r):
			part()
			spelt = append(append(spelt, string(r)...), ' ')
		case unicode.In(r, unicode.L, unicode.N, unicode.M):
			spelt = append(spelt, string(r)...)
		default:
			part()
		}
	}
	part()
	return string(spelt)
}

// unspaced includes Hangul, whose words take endings without a space.
func unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// declines reports whether a dialog's button of this name is the way out.
func declines(name string) bool {
	switch strings.ReplaceAll(spell(name), " ", "") {
	case "cancel", "no", "nothanks", "notnow", "close", "closedialog", "dismiss", "back", "goback", "keep", "x",
		"取消", "否", "不", "关闭", "關閉", "返回", "保留":
		return true
	}
	return name == "×" || name == "✕"
}
