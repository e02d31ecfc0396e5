package page

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

//go:embed helper/*.js
var modules embed.FS

// The modules of the helper, each after those whose constants it needs as it starts.
const helperModules = "dom boxes markup names paint memory walk flow reuse nodes aim guard wait fields hover media witness events look main"

var (
	helperScript = sync.OnceValue(func() string { return join(helperModules) })
	hooksScript  = sync.OnceValue(func() string { return join("hooks") })
)

// join makes one script of modules, since only a classic script can be injected before
// a page's own. Their top-level names are distinct, so they can share a scope.
func join(names string) string {
	linkage := regexp.MustCompile(`(?m)^(import [^;]*;|export )`)
	var script strings.Builder
	script.WriteString(`"use strict";`)
	for name := range strings.FieldsSeq(names) {
		source, err := modules.ReadFile("helper/" + name + ".js")
		if err != nil {
			panic(err)
		}
		script.Write(linkage.ReplaceAll(source, nil))
	}
	return script.String()
}

func (p *Page) helperSource() string {
	return fmt.Sprintf("void (globalThis.%s ??= ((token, flag) => {%s\nreturn helper})(%[1]q, %[3]s))", p.token, helperScript(), flagsJSON())
}

func (p *Page) hooksSource() string {
	return fmt.Sprintf("((token) => {%s\nreturn installHooks()})(%q)", hooksScript(), p.token)
}
