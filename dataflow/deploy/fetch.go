package deploy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"agentkit/dataflow/link"
	"agentkit/internal/home"
	"agentkit/internal/version"
)

// probeTime is how long a binary may take to print its version.
const probeTime = 20 * time.Second

// accept judges an offer before any of the binary has crossed.
func (b *Board) accept(o offer) error {
	switch {
	case !b.config.Allowed:
		return errors.New("its owner has not allowed this; start its daemon with --allow-deploy")
	case o.Size > MaxSize:
		return errTooLarge(o.Size)
	case o.Size < headSize || !isDigest(o.SHA256) || o.Trial <= 0 || o.Trial > MaxTrial:
		return errors.New("the offer is malformed")
	}
	if err := checkArchitecture(o.Head, version.Image()); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken != nil {
		return b.broken
	} else if b.busy {
		return errors.New("another deploy is under way; wait until it has ended")
	}
	b.busy = true
	b.offers <- o
	return nil
}

func errTooLarge(size int64) error {
	return fmt.Errorf("the binary has %d bytes, and the limit is %d MiB", size, MaxSize>>20)
}

// fetch reports whether the offered binary is stored, and waits for its trial.
func (b *Board) fetch(ctx context.Context, d Daemon, o offer) bool {
	conn, err := d.Spoke.Dial(ctx, link.Deploy)
	if err == nil {
		hangUp := func() { _ = conn.Close() }
		defer hangUp()
		defer context.AfterFunc(ctx, hangUp)()
		if err = link.WriteFrame(patient{conn}, o.ID, maxFrame); err == nil {
			err = b.store.receive(ctx, patient{conn}, o)
		}
	}
	var working []string
	if err == nil {
		working, _ = d.Health(ctx) // a machine that is not well may still be mended
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		// This stands unless the trial lives to replace it.
		b.record.Last = attempt{o.ID, "the daemon was stopped, or the power failed, during its trial"}
		err = b.store.save(b.record)
	}
	if err != nil {
		b.busy, b.record.Last = false, attempt{o.ID, err.Error()}
		b.store.sweep(b.record.Current)
		b.config.Note("a binary from the hub was not taken: " + err.Error())
		return false
	}
	b.staged = &trial{offer: o, Working: working}
	return true
}

// receive stores a binary for good, and checks that it is the one offered and can run here.
func (s store) receive(ctx context.Context, from io.Reader, o offer) error {
	path := s.image(o.SHA256)
	if err := home.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	// Not home.OpenFile: even in a shared state folder, this file is its user's alone.
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(file.Name())
	sum := sha256.New()
	n, err := io.CopyN(io.MultiWriter(file, sum), from, o.Size)
	if err != nil {
		err = fmt.Errorf("the transfer failed after %d of %d bytes: %w", n, o.Size, err)
	} else if found := hex.EncodeToString(sum.Sum(nil)); found != o.SHA256 {
		err = fmt.Errorf("what arrived has the SHA-256 %s, and not %s", found, o.SHA256)
	} else {
		err = checkArchitecture(readHead(file), version.Image())
	}
	if err = errors.Join(err, file.Chmod(0o700), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	// Removing what is no longer there syncs the folder, and with it the new name.
	if err := home.Remove(file.Name()); err != nil {
		return err
	}
	return probe(ctx, path)
}

// probe spares the nodes a restart for a program that cannot be a daemon here.
func probe(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	var said firstBytes
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Stdout, cmd.WaitDelay = &said, time.Second
	switch err := cmd.Run(); {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("the binary cannot run here: %w; the state folder must not be mounted noexec", err)
	case err != nil:
		return fmt.Errorf("the binary cannot run here: `agentkit --version` failed: %w", err)
	case !bytes.HasPrefix(said, []byte("agentkit version ")):
		return errors.New("the binary is not agentkit")
	}
	return nil
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (f *firstBytes) Write(b []byte) (int, error) {
	*f = append(*f, b[:min(len(b), 64-len(*f))]...)
	return len(b), nil
}

// patient is a connection that waits as long as it makes progress.
type patient struct{ conn net.Conn }

func (p patient) Read(b []byte) (int, error) {
	_ = p.conn.SetDeadline(time.Now().Add(stallTime)) // the read fails if this does
	return p.conn.Read(b)
}

func (p patient) Write(b []byte) (int, error) {
	_ = p.conn.SetDeadline(time.Now().Add(stallTime)) // the write fails if this does
	return p.conn.Write(b)
}
