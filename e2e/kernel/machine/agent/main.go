//go:build linux

// Command agent runs in the guest, and runs the scripts that the host sends
// over the serial port named by its argument. It ends when the host hangs up.
package main

import (
	"errors"
	"log"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"agentkit/e2e/kernel/machine"
)

func main() {
	port, err := os.OpenFile(os.Args[1], os.O_RDWR, 0)
	if err != nil {
		log.Fatal(err)
	}
	if err := rpc.Register(Shell{}); err != nil {
		log.Fatal(err)
	}
	// A write waits for the port to be connected, where a read would find it closed.
	if _, err := port.WriteString("\n"); err != nil {
		log.Fatal(err)
	}
	rpc.ServeConn(hangUp{port})
}

// hangUp ends the program when the host's end of the port closes. Left to
// itself, the server would wait for the scripts that are still running.
type hangUp struct{ *os.File }

func (h hangUp) Read(p []byte) (int, error) {
	n, err := h.File.Read(p)
	if err != nil {
		log.Fatal("the host hung up: ", err)
	}
	return n, nil
}

// Shell is the service behind [machine.Machine.Start].
type Shell struct{}

// Run runs one script. Its output goes to files, since a pipe would stay open
// for as long as anything that the script left behind.
func (Shell) Run(script string, result *machine.Result) error {
	dir, err := os.MkdirTemp("", "job")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(dir, "stderr"))
	if err != nil {
		return err
	}
	defer stderr.Close()

	cmd := exec.Command("sh", "-ec", script)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	out, outErr := os.ReadFile(stdout.Name())
	diagnostics, diagnosticsErr := os.ReadFile(stderr.Name())
	*result = machine.Result{Stdout: string(out), Stderr: string(diagnostics), Code: cmd.ProcessState.ExitCode()}
	return errors.Join(outErr, diagnosticsErr)
}
