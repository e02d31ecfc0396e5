package simphone

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"agentkit/bridges/android/simphone/shell"
	"agentkit/bridges/android/simphone/widget"
)

const (
	maxApps    = 256
	maxScanned = 1 << 20 // bytes of a zip's files
)

// APK returns a zip that the simulated phone installs as a package. No real phone would.
func APK(pkg string) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	manifest, _ := archive.Create("AndroidManifest.xml") // writing to memory cannot fail
	_, _ = manifest.Write(compiledManifest(pkg))
	plain, _ := archive.Create("assets/manifest.xml") // which the simulated pm goes by
	_, _ = io.WriteString(plain, `<manifest package="`+pkg+`"/>`)
	_ = archive.Close()
	return b.Bytes()
}

// compiledManifest returns <manifest package="..."/> in the chunks of Android's ResourceTypes.h.
func compiledManifest(pkg string) []byte {
	const none, typedString = ^uint32(0), uint32(0x03000008)
	pack := func(values ...any) (data []byte) {
		for _, v := range values {
			data, _ = binary.Append(data, binary.LittleEndian, v) // all have a fixed size
		}
		return data
	}
	chunk := func(kind uint16, header []byte, body ...any) []byte {
		return pack(kind, uint16(8+len(header)), uint32(8+len(header)+len(pack(body...))), header, pack(body...))
	}
	var offsets, texts []byte
	for _, text := range []string{"manifest", "package", pkg} {
		units := utf16.Encode([]rune(text))
		offsets, texts = pack(offsets, uint32(len(texts))), pack(texts, uint16(len(units)), units, uint16(0))
	}
	line := pack(uint32(1), none)
	return chunk(0x0003, nil,
		chunk(0x0001, pack([]uint32{3, 0, 0, 40, 0}), offsets, texts, make([]byte, len(texts)%4)),
		chunk(0x0102, line, []uint32{none, 0}, []uint16{20, 20, 1, 0, 0, 0}, []uint32{none, 1, 2, typedString, 2}),
		chunk(0x0103, line, []uint32{none, 0}))
}

// packageOf returns the package that a zip's files name: a Portal's anywhere, or any in a manifest of plain text.
func packageOf(archive *zip.Reader) string {
	var all bytes.Buffer
	for _, file := range archive.File {
		if all.Len() >= maxScanned {
			break
		}
		all.WriteString(file.Name)
		if content, err := file.Open(); err == nil {
			_, _ = all.ReadFrom(io.LimitReader(content, maxScanned))
			_ = content.Close()
		}
	}
	if m := regexp.MustCompile(`package="(\w{1,64}(?:\.\w{1,64}){1,8})"`).FindSubmatch(all.Bytes()); m != nil {
		return string(m[1])
	}
	text := strings.ReplaceAll(all.String(), "\x00", "") // a compiled manifest is in UTF-16
	for _, build := range []PortalBuild{NewPortal, OldPortal} {
		if strings.Contains(text, build.pkg()) {
			return build.pkg()
		}
	}
	return ""
}

// named returns an app that only shows its name.
func named(pkg string) *App {
	label := pkg
	switch pkg {
	case adbKeyboardPackage:
		return &App{Package: pkg, Label: "ADB Keyboard"}
	case OldPortal.pkg():
		label = "Droidrun Portal"
	case NewPortal.pkg():
		label = "Mobilerun Portal"
	}
	return &App{Package: pkg, Label: label, Main: func(a *Activity) {
		a.Title, a.Content = label, widget.Column(widget.Text("A simulated app"))
	}}
}

func (p *Phone) installAPK(c *Call, args []string) int {
	size, replace := -1, p.since(28)
	for ; strings.HasPrefix(first(args), "-") && args[0] != "-"; args = args[1:] {
		switch option := args[0]; {
		case option == "-S" && len(args) > 1:
			size, _ = strconv.Atoi(args[1])
			args = args[1:]
		case slices.Contains([]string{"-r", "-t", "-d"}, option), option == "-g" && p.since(23):
			replace = replace || option == "-r"
		default:
			return c.Fail(1, "Error: Unknown option: %s", option)
		}
	}
	var apk []byte
	var err error
	switch file := first(args); {
	case file != "" && file != "-":
		// The system's server cannot read shared storage.
		if apk, err = p.shell.Files.Read(c.Path(file)); err != nil || p.since(28) && strings.HasPrefix(c.Path(file), "/sdcard/") {
			return c.Fail(255, "Error: Unable to open file: %s\nConsider using a file under /data/local/tmp/", file)
		}
	case size <= 0 || !p.since(24):
		return c.Fail(1, "Error: must either specify a package size or an APK file")
	default:
		apk, _ = io.ReadAll(io.LimitReader(c.Stdin, int64(min(size, shell.MaxBytes))))
	}
	failure := "INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk"
	if archive, err := zip.NewReader(bytes.NewReader(apk), int64(len(apk))); err == nil {
		pkg := packageOf(archive)
		p.Do(func() { failure = p.installPackage(pkg, replace) })
	}
	if failure != "" {
		return c.Fail(pick(p.since(24), 1, 0), "Failure [%s]", failure)
	}
	return c.Say("Success")
}

func (p *Phone) installPackage(pkg string, replace bool) (failure string) {
	switch exists := p.app(pkg) != nil; {
	case pkg == "":
		return "INSTALL_PARSE_FAILED_UNEXPECTED_EXCEPTION: Failed to parse base.apk: AndroidManifest.xml"
	case exists && !replace:
		return "INSTALL_FAILED_ALREADY_EXISTS"
	case exists:
	case len(p.apps) >= maxApps:
		return "INSTALL_FAILED_INSUFFICIENT_STORAGE"
	default:
		p.add(named(pkg))
		p.refreshIcons()
	}
	return ""
}
