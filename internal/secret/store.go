package secret

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	envPrefix = "AGENTKIT_SECRET_"
	maxFile   = 1 << 20
	// minKey passes over the words, such as "ollama", that stand in for a key where none is needed.
	minKey = 16
)

// Store finds secrets and masks them. Names ignore case. It is safe for concurrent use.
type Store struct {
	path string
	env  map[string]string

	mu sync.Mutex
	// seen maps every value that was ever read to its name, so that a secret
	// stays masked after it has been replaced.
	seen   map[string]string
	masker atomic.Pointer[strings.Replacer]
}

// Open takes the secrets out of this process's environment, so that no child
// inherits them. The file, which need not exist, is read anew at each lookup.
func Open(path string) *Store {
	s := &Store{path: path, env: map[string]string{}, seen: map[string]string{}}
	for _, variable := range os.Environ() {
		key, value, _ := strings.Cut(variable, "=")
		if name, ok := strings.CutPrefix(key, envPrefix); ok {
			s.env[strings.ToUpper(name)] = value
			_ = os.Unsetenv(key) // it cannot fail for a key that is set
		} else if strings.HasSuffix(key, "_API_KEY") && len(value) >= minKey {
			// Nodes inherit a provider's key, since they need it, but it is masked like a secret.
			s.remember(map[string]string{key: value})
		}
	}
	s.remember(s.env)
	_, _ = s.readFile() // its faults are told to whoever needs a secret from it
	return s
}

// Lookup returns a secret: from the environment, or else from the file.
func (s *Store) Lookup(name string) (string, error) {
	key := strings.ToUpper(name)
	if value := s.env[key]; value != "" {
		return value, nil
	}
	saved, err := s.readFile()
	if err != nil {
		return "", err
	}
	if saved[key] == "" {
		return "", fmt.Errorf("secret %q is not set; set %s%s when the flow starts, or add a line %s=... to %s (mode 0600)",
			name, envPrefix, key, name, s.path)
	}
	return saved[key], nil
}

// Named returns the secrets that the owner's text names, as far as they are set.
func (s *Store) Named(text string) (named map[string]string, err error) {
	named = map[string]string{}
	for _, part := range Parse(text) {
		if part.Name == "" {
			continue
		}
		value, lookupErr := s.Lookup(part.Name)
		if err = cmp.Or(err, lookupErr); lookupErr == nil {
			named[part.Name] = value
		}
	}
	return named, err
}

func (s *Store) readFile() (map[string]string, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFile+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", s.path, maxFile>>20)
	}
	saved, err := parseFile(string(text))
	s.remember(saved)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", s.path, err)
	}
	if info, err := file.Stat(); err != nil || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("others may be able to read %s; run: chmod 600 %[1]s", s.path)
	}
	return saved, nil
}

// parseFile reads NAME=value lines. Its error never quotes a line, which may be a secret.
func parseFile(text string) (saved map[string]string, err error) {
	saved = map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name, value = strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), envPrefix), strings.TrimSpace(value)
		if !ok || CheckName(name) != nil {
			err = cmp.Or(err, fmt.Errorf("%d: write NAME=value, with only letters, digits and _ in the name", i+1))
			continue
		}
		if n := len(value); n >= 2 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1 : n-1]
		}
		if _, twice := saved[name]; twice {
			err = cmp.Or(err, fmt.Errorf("%d: %s is set twice; remove one", i+1, name))
		}
		saved[name] = value
	}
	return saved, err
}

func (s *Store) remember(secrets map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.seen)
	for name, value := range secrets {
		if value != "" {
			s.seen[value] = name
		}
	}
	if len(s.seen) > before {
		s.masker.Store(newMasker(s.seen))
	}
}
