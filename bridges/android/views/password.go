package views

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"agentkit/bridges/uitree"
)

// maxPasswords is how many filled password fields a tracker remembers.
const maxPasswords = 32

// passwords knows the password fields that were seen, by their app, class, id, name and
// the length of their text. The latest is last.
type passwords []key

// conceal keeps a password field one after its "Show" button was pressed, when Android no
// longer calls it that. It cannot go by the id alone, which is new after any doubt.
func (p *passwords) conceal(e, was *element) {
	if !e.isField() {
		return
	}
	text, _ := e.view.Content()
	k := e.shape().with(e.view.Package, e.Name).at(float64(len(utf16.Encode([]rune(text)))))
	if was != nil && was.Role == "passwordInput" || was == nil && slices.Contains(*p, k) {
		if e.Value != "" {
			e.State |= uitree.Filled
		}
		e.Role, e.Value = "passwordInput", ""
	}
	if e.Role == "passwordInput" && e.State&uitree.Filled != 0 {
		*p = append(slices.DeleteFunc(*p, func(other key) bool { return other == k }), k)
		*p = slices.Delete(*p, 0, max(len(*p)-maxPasswords, 0))
	}
}

// asksForPassword tells the hint of a password field from a password. Android masks that
// nearly always, but an old one that is set to speak passwords does not, so the words decide.
func asksForPassword(text string) bool {
	const (
		spaced = "password passcode passphrase pin code passwort kennwort contraseña clave senha passe wachtwoord hasło heslo " +
			"lösenord adgangskode passord salasana şifre parola пароль sandi khẩu पासवर्ड المرور סיסמה"
		unspaced = "密码 密碼 パスワード 暗証番号 비밀번호 รหัสผ่าน"
	)
	if strings.ContainsFunc(text, unicode.IsDigit) && !strings.Contains(text, " ") {
		return false
	}
	prompts := strings.Fields(spaced)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if slices.Contains(prompts, strings.TrimRight(word, ":*.…")) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Fields(unspaced), func(word string) bool { return strings.Contains(text, word) })
}
