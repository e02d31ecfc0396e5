package phones

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"agentkit/bridges/android"
	"agentkit/bridges/android/link"
)

const (
	// folder is the one place where the shell's user may both write and run a file.
	folder = "/data/local/tmp"
	// Program is where [Phone.PushProgram] puts agentkit.
	Program = folder + "/agentkit"

	maxProgram = 512 << 20
)

// target returns the ELF machine and the GOARCH for one of Android's ABIs, or zeros if Go has none.
func target(abi string) (elf.Machine, string) {
	switch abi {
	case "arm64-v8a":
		return elf.EM_AARCH64, "arm64"
	case "armeabi-v7a":
		return elf.EM_ARM, "arm"
	case "x86_64":
		return elf.EM_X86_64, "amd64"
	case "x86":
		return elf.EM_386, "386"
	case "riscv64":
		return elf.EM_RISCV, "riscv64"
	}
	return elf.EM_NONE, ""
}

// PushProgram copies a build of agentkit to [Program], and returns the version that it reports there.
func (p Phone) PushProgram(ctx context.Context, path string) (version string, err error) {
	file, size, err := openPlain(path, maxProgram)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := android.New(p.Link).Info(ctx)
	if err != nil {
		return "", err
	}
	if reason := misfit(file, info.ABIs); reason != "" {
		return "", unfit("%s %s. %s", path, reason, p.buildAdvice(info.ABIs))
	}
	if err := p.Link.Push(ctx, Program, 0o755, io.NewSectionReader(file, 0, size)); err != nil {
		return "", err
	}
	out, err := link.Capture(ctx, p.Link, Program, "--version")
	if err != nil {
		return "", err
	}
	version, ok := strings.CutPrefix(out.Text(), "agentkit version ")
	if !ok || out.Status != 0 {
		return "", fmt.Errorf("%s was copied, but does not run as agentkit (status %d: %.200q). %s", Program, out.Status, out.Text(), p.buildAdvice(info.ABIs))
	}
	return version, nil
}

// StartCommand returns a command that runs the pushed program. Android has no home folder and no /tmp.
func (p Phone) StartCommand() string {
	return p.adbShell("cd " + folder + " && HOME=$PWD TMPDIR=$PWD AGENTKIT_HOME=$PWD/agentkit-state ./agentkit call --with adb adb.snapshot")
}

// misfit says why a phone with these ABIs cannot run a program, or returns "".
func misfit(program io.ReaderAt, abis []string) string {
	file, err := elf.NewFile(program)
	if err != nil || file.Type != elf.ET_EXEC && file.Type != elf.ET_DYN || file.OSABI != elf.ELFOSABI_NONE && file.OSABI != elf.ELFOSABI_LINUX {
		return "is not a Linux program"
	}
	if !slices.ContainsFunc(abis, func(abi string) bool {
		machine, arch := target(abi)
		return arch != "" && machine == file.Machine
	}) {
		return fmt.Sprintf("is built for %s, and the phone runs %s", strings.TrimPrefix(file.Machine.String(), "EM_"), strings.Join(abis, ", "))
	}
	if slices.ContainsFunc(file.Progs, func(part *elf.Prog) bool { return part.Type == elf.PT_INTERP }) {
		return "is linked dynamically"
	}
	return ""
}

// buildAdvice goes by the first ABI that Go has, since a phone lists its own before any that it emulates.
func (p Phone) buildAdvice(abis []string) string {
	for _, abi := range abis {
		if _, arch := target(abi); arch != "" {
			return fmt.Sprintf("In AgentKit's source folder, run: CGO_ENABLED=0 GOOS=linux GOARCH=%[1]s go build -o bin/agentkit-%[1]s ./cmd/agentkit"+
				" && agentkit devices push%[2]s bin/agentkit-%[1]s", arch, p.pick())
		}
	}
	return "AgentKit cannot be built for this phone"
}

// openPlain opens a regular file of at most limit bytes.
func openPlain(path string, limit int64) (*os.File, int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, 0, Unfit{err}
	case !info.Mode().IsRegular():
		return nil, 0, unfit("%s is not a plain file", path)
	case info.Size() > limit:
		return nil, 0, unfit("%s is larger than %d MiB", path, limit>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, Unfit{err}
	}
	return file, info.Size(), nil
}
