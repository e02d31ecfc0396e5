package web

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"agentkit/dataflow/node"
)

// saves submits the form of fields.html, and checks what the server gets for one name.
func (v *visit) saves(name string, want ...string) {
	v.t.Helper()
	v.click(button("Save"))
	heard := v.take(func(got []string) bool { return len(got) > 0 })
	if form, err := url.ParseQuery(strings.Join(heard, "&")); err != nil || !slices.Equal(form[name], want) {
		v.t.Errorf("the server heard %q, want %s=%q", heard, name, want)
	}
}

func TestFields(t *testing.T) {
	w := open(t)
	for _, c := range []struct{ label, name, text string }{
		{"Text", "text", "新しい 文字 🎉"},
		{"Text", "text", ""},
		{"Email", "email", "b@example.test"},
		{"Count", "count", "-12.5"},
		{"Day", "day", "2031-02-28"},
		{"Hour", "hour", "23:05"},
		{"Moment", "moment", "2031-02-28T07:30"},
		{"Month", "month", "2031-11"},
		{"Colour", "colour", "#12ab34"},
		{"Volume", "volume", "73"},
	} {
		w.on("fields", c.label+"="+c.text, func(v *visit) {
			if got := v.fill(with{"name": c.label}, c.text).Value; got != c.text {
				v.t.Errorf("%q was read back", got)
			}
			v.saves(c.name, c.text)
		})
	}
	w.on("fields", "several lines", func(v *visit) {
		v.fill(field("Notes"), "one\ntwo")
		v.saves("notes", "one\r\ntwo")
	})
	for _, c := range []struct{ label, name, want string }{{"Text", "text", "old text2"}, {"Email", "email", "a@example.test2"}, {"Count", "count", "12"}} {
		w.on("fields", "appending to "+c.label, func(v *visit) {
			v.do("type", with{"target": with{"name": c.label}, "text": "2", "append": true})
			v.saves(c.name, c.want)
		})
	}
	w.on("fields", "a slider takes keys", func(v *visit) {
		v.do("press", with{"target": named("slider", "Volume"), "key": "ArrowRight"})
		v.saves("volume", "11")
	})
	w.on("fields", "what a field does not take is not claimed", func(v *visit) {
		for label, text := range map[string]string{"Day": "tomorrow", "Short": "too long", "Fixed": "new", "Off": "new"} {
			if a, err := v.try("type", with{"target": with{"name": label}, "text": text, "timeout": "200ms"}); err == nil && a.Value == text {
				v.t.Errorf("%s is said to hold %q", label, text)
			}
		}
		v.saves("fixed", "set")
	})
	for label, value := range map[string]string{"Undisplayed box": "gone", "Transparent box": "clear", "Clipped box": "clipped", "Distant box": "far"} {
		w.on("fields", label, func(v *visit) {
			v.click(named("checkbox", label))
			if box := v.read(named("checkbox", label)); !box.is("checked") {
				v.t.Errorf("it is not shown as checked: %s", box.raw)
			}
			v.saves("box", value)
		})
	}
	w.on("fields", "a radio button of no size", func(v *visit) {
		v.click(named("radio", "Flat radio"))
		v.saves("radio", "flat")
	})
}

func TestSelects(t *testing.T) {
	w := open(t)
	w.on("selects", "native", func(v *visit) {
		fruit := named("combobox", "Fruit")
		v.choose(fruit, "Banana")
		if _, err := v.try("select", with{"target": fruit, "option": "Cherry", "timeout": "200ms"}); err == nil {
			v.t.Error("a disabled option was selected")
		}
		v.refuses("select", with{"target": fruit, "option": "Plum", "timeout": "200ms"}, node.Perception, "Apple", "Banana")
		v.holds("the result", v.choose(fruit, "荔枝").Changes, "荔枝")
		v.hears("fruit b", "fruit l")
	})
	w.on("selects", "multiple", func(v *visit) {
		v.choose(named("listbox", "Toppings"), []string{"Olives", "Basil"})
		v.hears("toppings Olives,Basil")
	})
	w.on("selects", "an ARIA combo box", func(v *visit) {
		v.choose(named("combobox", "City"), "Xi'an")
		v.hears("city Xi'an")
	})
	w.on("selects", "plain divs", func(v *visit) {
		v.choose(text("Pick a size"), "Large")
		v.hears("size Large")
	})
}

func TestTyping(t *testing.T) {
	w := open(t)
	w.on("typing", "is real input", func(v *visit) {
		v.fill(field("Message"), "Hello, <b>you</b> & \"me\"")
		v.hearsAtLast("message Hello, <b>you</b> & \"me\"")
	})
	w.on("typing", "wakes a field that listens for keys", func(v *visit) {
		v.fill(field("Search"), "abc")
		v.hearsAtLast("key up abc")
	})
	w.on("typing", "keys", func(v *visit) {
		for _, key := range []string{"Escape", "ArrowDown", "Control+Enter"} {
			v.do("press", with{"target": field("Keys"), "key": key})
			v.hears(key)
		}
	})
	w.on("typing", "contenteditable", func(v *visit) {
		v.fill(field("Draft"), "New")
		v.hearsAtLast("draft New")
		v.do("type", with{"target": field("Draft"), "text": "er", "append": true})
		v.hearsAtLast("draft Newer")
		v.fill(with{"id": "bare"}, "No role")
		v.hearsAtLast("bare No role")
	})
	w.on("typing", "Chinese and emoji", func(v *visit) {
		v.fill(field("收件人"), "张三 👩🏽‍🚀 𠮷")
		v.hearsAtLast("收件人 张三 👩🏽‍🚀 𠮷")
		v.click(button("发送 🚀"))
		v.hearsAtLast("发送")
		v.holds("the text", v.read(with{"id": "said"}).Text, "已发送 ✅ 👨‍👩‍👧")
	})
}

func TestDragAndDrop(t *testing.T) {
	w := open(t)
	w.on("drag", "HTML5", func(v *visit) {
		v.holds("the result", v.do("drag", with{"target": text("Card"), "to": text("Done column")}).Changes, "Holds a card")
		v.hears("dropped card 7")
	})
	w.on("drag", "pointer events", func(v *visit) {
		v.do("drag", with{"target": text("Token"), "to": text("Tray")})
		v.hears("token in tray")
	})
	w.on("drag", "onto a column that is full of controls", func(v *visit) {
		v.do("drag", with{"target": text("Card"), "to": named("region", "Full column")})
		v.hears("added card 7")
	})
	w.on("drag", "to a place out of view", func(v *visit) {
		v.do("drag", with{"target": text("Card"), "to": text("Archive")})
		v.hears("archived card 7")
	})
}
