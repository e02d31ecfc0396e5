package uitree

import (
	"slices"
	"strings"
	"unicode"
)

// maxAddedWords is how many words a name may gain or lose and still be like itself.
const maxAddedWords = 2

// turningWords change what a control does by being in its name at all. Those of one entry mean the same.
var turningWords = [...]string{
	"no not never don't dont without skip later 不 勿 否 跳过 跳過",
	"cancel abort dismiss 取消 放弃 放棄",
	"reject decline deny refuse 拒绝 拒絕",
	"delete remove erase discard trash destroy 删除 刪除 移除 丢弃",
	"reset clear 重置 清空 清除",
	"undo revert revoke 撤销 撤銷 撤回",
	"all every everything everyone 全部 所有",
	"pay buy purchase 支付 付款 购买 購買",
	"draft preview test 草稿 预览 預覽",
	"off disable stop pause 关 關 停 禁用",
	"back previous 返回 上一",
	"confirm repeat again 确认 確認",
	"new old current 新 旧 舊",
}

// opposedWords are pairs of sides.
var opposedWords = [...][2]string{
	{"open 开 開", "close shut"}, {"in login 登录 登入", "out logout 退出 登出"}, {"up 上", "down 下"}, {"left 左", "right 右"},
	{"show expand more 显示 展开", "hide collapse less fewer 隐藏 收起"}, {"accept approve allow 允许 同意", "block ban 禁止"},
	{"increase raise plus 增 加", "decrease lower minus 减 減"}, {"first start from min minimum", "last end to max maximum"},
	{"import upload 导入 上传", "export download 导出 下载"}, {"buy 买 買", "sell 卖 賣"}, {"deposit 存", "withdraw 取"},
	{"public 公开", "private 私"}, {"join", "leave"}, {"send 发", "receive 收"}, {"lock 锁定 上锁", "解锁"},
}

// words splits a name. Each Chinese or Japanese character is a word.
func words(name string) (all []string) {
	var spread strings.Builder
	for _, r := range fold(name) {
		switch {
		case unspaced(r) && unicode.IsLetter(r):
			spread.WriteString(" " + string(r) + " ")
		case spaced(r) || r == '\'':
			spread.WriteRune(r)
		default:
			spread.WriteByte(' ')
		}
	}
	return strings.Fields(spread.String())
}

// alike reports whether one name is the other with a few words added, as "Save changes" is "Save".
func alike(a, b string) bool {
	short, long := words(a), words(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(short) == 0 || len(long)-len(short) > maxAddedWords || contrary(a, b) {
		return false
	}
	return !slices.ContainsFunc(short, func(word string) bool { return !slices.Contains(long, word) })
}

// contrary reports whether two names plainly stand for different things: one denies,
// undoes or widens the other, or they hold different numbers. It knows English and Chinese.
func contrary(a, b string) bool {
	these, those := words(a), words(b)
	for _, list := range turningWords {
		if mentions(these, list) != mentions(those, list) {
			return true
		}
	}
	for _, pair := range opposedWords {
		one, other := [2]bool{mentions(these, pair[0]), mentions(these, pair[1])}, [2]bool{mentions(those, pair[0]), mentions(those, pair[1])}
		if one != other && (one[0] && other[1] || one[1] && other[0]) {
			return true
		}
	}
	return negates(these, those) || negates(those, these) || !slices.Equal(numbers(these), numbers(those))
}

func mentions(name []string, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if slices.Contains(name, word) || !isASCII(word) && strings.Contains(strings.Join(name, ""), word) {
			return true
		}
	}
	return false
}

// negates reports whether a word is one of others with a prefix, as "unlock" is.
func negates(name, others []string) bool {
	for _, word := range name {
		for _, prefix := range [...]string{"un", "dis", "de", "non"} {
			if stem, ok := strings.CutPrefix(word, prefix); ok && slices.Contains(others, stem) && !slices.Contains(others, word) {
				return true
			}
		}
	}
	return false
}

func numbers(name []string) []string {
	return slices.DeleteFunc(slices.Clone(name), func(word string) bool { return !strings.ContainsFunc(word, unicode.IsDigit) })
}
