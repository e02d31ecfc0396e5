package web

import "testing"

func TestReact(t *testing.T) {
	needPackages(t)
	w := open(t)
	w.on("react", "controlled inputs", func(v *visit) {
		v.fill(field("Name"), "小红")
		v.fill(field("Code"), "AB1")
		v.fill(with{"name": "Day"}, "2031-02-28")
		v.fill(named("slider", "Level"), "7")
		v.choose(named("combobox", "Plan"), "Team")
		v.click(named("checkbox", "Agreed"))
		v.click(button("Save"))
		v.hears("小红 AB1 2031-02-28 7 team true")
	})
	w.on("react", "an input that rewrites its text", func(v *visit) {
		if got := v.fill(field("Code"), "ab1").Value; got != "AB1" {
			v.t.Errorf("%q was read back", got)
		}
	})
	w.on("react", "a div with onClick", func(v *visit) {
		v.holds("the result", v.click(v.refInSnapshot("Like this")).Changes, "1 likes")
		v.hears("like")
	})
}

// An editor that handles both the key and the input event shows a careless first letter twice.
func TestRichEditors(t *testing.T) {
	needPackages(t)
	w := open(t)
	for _, editor := range []string{"Lexical", "Slate", "Quill"} {
		w.on("editors", editor, func(v *visit) {
			for _, step := range []struct {
				text   string
				append bool
				want   string
			}{
				{text: "Hello", want: "Hello"},
				{text: " 世界 🌍", append: true, want: "Hello 世界 🌍"},
				{text: "Two\nlines", want: "Two\nlines"},
				{text: "x", want: "x"},
				{text: "", want: ""},
			} {
				result := v.do("type", with{"target": field(editor), "text": step.text, "append": step.append})
				v.click(button("Save " + editor))
				v.hears(step.want)
				if result.Value != step.want {
					v.t.Errorf("%q was read back, and the editor holds %q", result.Value, step.want)
				}
			}
		})
	}
}

// openOperation opens the form for a call in Swagger UI.
func (v *visit) openOperation() {
	v.t.Helper()
	v.do("click", with{"target": with{"role": "button", "contains": "Set a temperature"}, "timeout": "20s"})
	v.click(button("Try it out"))
}

func TestSwaggerUI(t *testing.T) {
	needPackages(t)
	open(t).on("swagger", "logs in and makes a call", func(v *visit) {
		v.do("click", with{"target": button("Authorize"), "timeout": "20s"})
		v.fill(field("auth-basic-username"), "operator")
		v.fill(field("auth-basic-password"), "hush-swagger")
		v.lacks("the snapshot", v.whole(), "hush")
		v.click(button("Apply credentials"))
		v.click(with{"role": "button", "text": "Close", "nth": -1})

		v.openOperation()
		v.fill(field("room"), "厨房")
		v.choose(with{"role": "combobox", "within": with{"role": "row", "contains": "unit"}}, "kelvin")
		v.fill(with{"css": "textarea"}, `{"degrees": 294}`)
		v.holds("the result", v.click(button("Execute")).Changes, "R-4711")
		v.hears(`operator:hush-swagger PUT /api/rooms/%E5%8E%A8%E6%88%BF?unit=kelvin {"degrees": 294}`)
	})
}
