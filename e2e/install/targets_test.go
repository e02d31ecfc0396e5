//go:build linux

package install

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"flag"
	"io/fs"
	"path/filepath"
	"testing"

	"agentkit/internal/version"
)

var everyTarget = flag.Bool("every-target", false, "build and check the whole release")

func TestEveryTarget(t *testing.T) {
	if !*everyTarget {
		t.Skip("run by make test-dist")
	}
	need(t, "git", "dpkg", "qemu-arm", "qemu-aarch64")
	dir := script(t, "every_target")
	folder := func(target string) string { return "agentkit-" + version.Release + "-" + target }

	for target, want := range map[string]struct {
		machine elf.Machine
		loader  string
	}{
		"linux-amd64": {elf.EM_X86_64, "/lib64/ld-linux-x86-64.so.2"},
		"linux-arm64": {elf.EM_AARCH64, "/lib/ld-linux-aarch64.so.1"},
		"linux-armv7": {elf.EM_ARM, "/lib/ld-linux-armhf.so.3"},
	} {
		for program, wantLoader := range map[string]string{"agentkit": "", "agentkit-native": want.loader} {
			if machine, needs := loader(t, filepath.Join(dir, folder(target), program)); machine != want.machine || needs != wantLoader {
				t.Errorf("%s of %s is for %v, with the loader %q", program, target, machine, needs)
			}
		}
	}
	for target, want := range map[string]macho.Cpu{"macos-amd64": macho.CpuAmd64, "macos-arm64": macho.CpuArm64} {
		program, err := macho.Open(filepath.Join(dir, folder(target), "agentkit"))
		if err != nil {
			t.Fatal(err)
		}
		if _ = program.Close(); program.Cpu != want {
			t.Errorf("%s is for %v", target, program.Cpu)
		}
	}

	archive, err := zip.OpenReader(filepath.Join(dir, "first", "dist", folder("windows-amd64")+".zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	content, err := fs.ReadFile(archive, folder("windows-amd64")+"/agentkit.exe")
	if err != nil {
		t.Fatal(err)
	}
	if program, err := pe.NewFile(bytes.NewReader(content)); err != nil || program.Machine != pe.IMAGE_FILE_MACHINE_AMD64 {
		t.Errorf("agentkit.exe is not for amd64: %v", err)
	}
}
