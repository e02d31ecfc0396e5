package token

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

const (
	version = 1
	// lockWait is how long a change waits for those of other processes.
	lockWait = 30 * time.Second
)

type document struct {
	Version int     `json:"version"`
	Tokens  []Token `json:"tokens"`
}

// Store is the token file of one state folder. It is safe for concurrent use, also by several processes.
type Store struct {
	home home.Home

	mu sync.Mutex
	// text is what tokens was parsed from.
	text   []byte
	tokens []Token
}

// Open touches no file.
func Open(state home.Home) *Store { return &Store{home: state} }

// File returns where the tokens are kept.
func (s *Store) File() string { return s.home.Tokens() }

// List returns the tokens that the file holds now, oldest first. The caller must not change them.
// It reads the file each time, since a file's size and time can stay the same through a change.
func (s *Store) List() ([]Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, err := os.ReadFile(s.File())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	if s.text == nil || !bytes.Equal(text, s.text) {
		tokens, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s %w", s.File(), err)
		}
		s.text, s.tokens = text, tokens
	}
	return s.tokens, nil
}

func parse(text []byte) ([]Token, error) {
	var head struct{ Version int }
	err := json.Unmarshal(text, &head)
	if err == nil && head.Version > version {
		return nil, fmt.Errorf("has format %d, and this AgentKit knows only %d; use the newer AgentKit that wrote it", head.Version, version)
	}
	var stored document
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields() // a misspelt scope would be no bound at all
		err = decoder.Decode(&stored)
	}
	if err == nil {
		err = stored.check()
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged (%w); restore it, or delete it and add the tokens again", err)
	}
	return stored.Tokens, nil
}

func (d document) check() error {
	if d.Version != version {
		return errors.New("it has no version")
	}
	for i, t := range d.Tokens {
		if err := errors.Join(checkName(t.Name), CheckScope(t.Scope)); err != nil {
			return err
		}
		if sum, err := hex.DecodeString(t.SHA256); err != nil || len(sum) != sha256.Size {
			return fmt.Errorf("token %q has no valid hash", t.Name)
		}
		if slices.ContainsFunc(d.Tokens[:i], func(other Token) bool { return other.Name == t.Name || other.SHA256 == t.SHA256 }) {
			return fmt.Errorf("token %q is there twice", t.Name)
		}
	}
	return nil
}

// Add makes a token, and returns its secret, which is kept nowhere.
func (s *Store) Add(ctx context.Context, name string, scope gate.Scope) (secret string, err error) {
	if err := errors.Join(checkName(name), CheckScope(scope)); err != nil {
		return "", catalog.Errorf(catalog.Invalid, "%v", err)
	}
	secret = prefix + rand.Text()
	err = s.change(ctx, func(tokens []Token) ([]Token, error) {
		if slices.ContainsFunc(tokens, func(t Token) bool { return t.Name == name }) {
			return nil, catalog.Errorf(catalog.Invalid, "there is a token %q already; pick another name, or first run `agentkit token revoke %[1]s`", name)
		} else if len(tokens) >= maxTokens {
			return nil, fmt.Errorf("there are %d tokens, which is the limit; revoke one first", len(tokens))
		}
		return append(tokens, Token{Name: name, Scope: scope, Created: time.Now().UTC().Truncate(time.Second), SHA256: hash(secret)}), nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Revoke forgets a token.
func (s *Store) Revoke(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return catalog.Errorf(catalog.Invalid, "%v", err)
	}
	return s.change(ctx, func(tokens []Token) ([]Token, error) {
		names := Names(tokens)
		i := slices.Index(names, name)
		if i < 0 {
			return nil, catalog.Errorf(catalog.Invalid, "there is no token %q in %s%s", name, s.File(), suggest.Hint(name, names))
		}
		return slices.Delete(tokens, i, i+1), nil
	})
}

// Names returns the names of tokens.
func Names(tokens []Token) (names []string) {
	for _, t := range tokens {
		names = append(names, t.Name)
	}
	return names
}

// change leaves alone a file that cannot be read.
func (s *Store) change(ctx context.Context, edit func([]Token) ([]Token, error)) error {
	release, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	tokens, err := s.List()
	if err == nil {
		tokens, err = edit(slices.Clone(tokens))
	}
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(document{Version: version, Tokens: tokens}, "", "  ")
	if err == nil {
		err = home.WriteFile(s.File(), append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("the tokens are unchanged, since they could not be saved: %w", err)
	}
	return nil
}

func (s *Store) lock(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for {
		if release, err = s.home.TokensLock().Take(ctx); !errors.Is(err, home.ErrHeld) {
			return release, err
		} else if ctx.Err() != nil {
			return nil, fmt.Errorf("the tokens are unchanged, since another command has held %s for %s", s.home.TokensLock(), lockWait)
		}
	}
}
