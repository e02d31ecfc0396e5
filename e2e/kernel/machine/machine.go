package machine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
)

// Machine is a running guest. It is safe for concurrent use.
type Machine struct {
	dir    string // the sockets, the initramfs and the console log
	qemu   *exec.Cmd
	exited chan struct{}
	agent  *rpc.Client
	qtest  *qtest
}

// Boot starts a guest that holds files, and waits until it takes commands.
// The context bounds only the boot. Further QEMU arguments can add devices.
func (r Rig) Boot(ctx context.Context, files Files, qemuArgs ...string) (*Machine, error) {
	initramfs, err := r.initramfs(files)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "guest")
	if err != nil {
		return nil, err
	}
	m := &Machine{dir: dir, exited: make(chan struct{})}
	if err := m.start(ctx, r, initramfs, qemuArgs); err != nil {
		return nil, errors.Join(fmt.Errorf("booting: %w\n%s", err, m.Console()), m.Close())
	}
	return m, nil
}

func (m *Machine) start(ctx context.Context, rig Rig, initramfs []byte, extraArgs []string) error {
	if err := os.WriteFile(m.path("initramfs"), initramfs, 0o600); err != nil {
		return err
	}
	var sockets net.ListenConfig
	agentSocket, err := sockets.Listen(ctx, "unix", m.path("agent"))
	if err != nil {
		return err
	}
	defer func() { _ = agentSocket.Close() }()
	qtestSocket, err := sockets.Listen(ctx, "unix", m.path("qtest"))
	if err != nil {
		return err
	}
	defer func() { _ = qtestSocket.Close() }()

	if err := m.startQEMU(ctx, append(m.arguments(rig), extraArgs...)); err != nil {
		return err
	}
	conn, err := m.accept(ctx, qtestSocket)
	if err != nil {
		return err
	}
	m.qtest = newQtest(conn)
	if conn, err = m.accept(ctx, agentSocket); err != nil {
		return err
	}
	err = awaitGreeting(ctx, conn)
	m.agent = rpc.NewClient(conn)
	return err
}

// awaitGreeting waits for the byte that the agent sends when it is ready.
func awaitGreeting(ctx context.Context, agent net.Conn) error {
	defer context.AfterFunc(ctx, func() { _ = agent.Close() })()
	if _, err := agent.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("waiting for the guest's agent: %w", errors.Join(ctx.Err(), err))
	}
	return nil
}

func (m *Machine) arguments(rig Rig) []string {
	return []string{
		"-machine", "virt", "-cpu", "cortex-a53", "-m", "1024", "-accel", "tcg",
		// While it works, the guest's clock counts instructions, 2 ns each. So
		// it is always about as fast as a small board, and a busy host cannot
		// trip the timeouts of the programs under test.
		"-icount", "shift=1",
		"-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", rig.path("vmlinuz"), "-initrd", m.path("initramfs"),
		// Hardening and huge pages have no bearing on drivers, and cost a sixth of the emulation.
		"-append", "console=ttyAMA0 quiet panic=-1 cryptomgr.notests " +
			"mitigations=off nokaslr norandmaps rodata=off init_on_alloc=0 audit=0 transparent_hugepage=never",
		"-chardev", "socket,id=agent,path=" + m.path("agent"),
		"-device", "virtio-serial-device", "-device", "virtserialport,chardev=agent",
		"-qtest", "unix:" + m.path("qtest"), "-qtest-log", "none",
	}
}

func (m *Machine) startQEMU(ctx context.Context, args []string) error {
	console, err := os.Create(m.path("console"))
	if err != nil {
		return err
	}
	defer console.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), qemu, args...)
	cmd.Stdout, cmd.Stderr = console, console
	if err := cmd.Start(); err != nil {
		return err
	}
	m.qemu = cmd
	go func() {
		defer close(m.exited)
		_ = cmd.Wait() // Close kills it, and the console says why it ended otherwise.
	}()
	return nil
}

// accept waits for QEMU to connect, unless it has given up.
func (m *Machine) accept(ctx context.Context, socket net.Listener) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-ctx.Done():
		case <-m.exited:
		}
		_ = socket.Close()
	}()
	return socket.Accept()
}

func (m *Machine) path(name string) string {
	return filepath.Join(m.dir, name)
}

// Console returns what the kernel and QEMU have printed.
func (m *Machine) Console() string {
	text, err := os.ReadFile(m.path("console"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Close ends the guest. One that is never closed powers off when this process ends.
func (m *Machine) Close() error {
	if m.qemu != nil {
		_ = m.qemu.Process.Kill() // It fails only if QEMU has already ended.
		<-m.exited
	}
	if m.agent != nil {
		_ = m.agent.Close()
	}
	if m.qtest != nil {
		_ = m.qtest.conn.Close()
	}
	return os.RemoveAll(m.dir)
}
