// Package token keeps the named bearer tokens of a state folder. Only their hashes are stored.
package token

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"agentkit/core/gate"
	"agentkit/dataflow/graph"
)

// The limits, which docs/serving.md states.
const (
	maxTokens = 256
	maxName   = 64
	maxGlobs  = 64
	maxGlob   = 256
)

// prefix begins every secret, so that people and scanners know one when they see it.
const prefix = "akt_"

// Token is all that is known of a token once its secret has been shown.
type Token struct {
	Name    string     `json:"name"`
	Scope   gate.Scope `json:"scope"`
	Created time.Time  `json:"created"`
	// SHA256 is that of the secret, in hex. The secret is random, so a slow hash would add nothing.
	SHA256 string `json:"sha256,omitempty"`
}

// Caller is the token's name in the policy and the journal.
func (t Token) Caller() string { return "token:" + t.Name }

// ID tells the token from any other that has had its name. It gives nothing away.
func (t Token) ID() string { return hash(t.SHA256)[:16] }

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Match returns the token with this secret, in a time that does not depend on how near a wrong one is.
func Match(tokens []Token, secret string) (found Token, ok bool) {
	shown := []byte(hash(secret))
	for _, t := range tokens {
		if subtle.ConstantTimeCompare(shown, []byte(t.SHA256)) == 1 {
			found, ok = t, true
		}
	}
	return found, ok
}

// checkName never quotes a name that may be a secret.
func checkName(name string) error {
	if secret, _ := regexp.MatchString(prefix+"[A-Z2-7]{8}", name); secret {
		return errors.New("that is a token itself, and NAME is what it is called; `agentkit token list` shows the names")
	}
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || name[0] == '-' || len([]rune(name)) > maxName || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%.80q cannot name a token; use up to %d letters, digits and - _ . such as laptop or ci", name, maxName)
	}
	return nil
}

// CheckScope refuses a scope that is too large, or has a glob that can match nothing.
func CheckScope(scope gate.Scope) error {
	if len(scope.Globs) > maxGlobs {
		return fmt.Errorf("the scope has %d globs, and the limit is %d", len(scope.Globs), maxGlobs)
	}
	for _, glob := range scope.Globs {
		if err := checkGlob(glob); err != nil {
			return fmt.Errorf("scope %.80q: %w", glob, err)
		}
	}
	return nil
}

func checkGlob(glob string) error {
	switch {
	case glob == "":
		return errors.New("it is empty; write a glob over node.action, such as 'lamp.*'")
	case len(glob) > maxGlob:
		return fmt.Errorf("it has %d bytes, and the limit is %d", len(glob), maxGlob)
	case strings.ContainsFunc(glob, func(r rune) bool { return r == ',' || unicode.IsSpace(r) || !unicode.IsGraphic(r) }):
		return errors.New("a glob has no commas or spaces; give --scope once for each")
	case strings.Contains(glob, "/"):
		return fmt.Errorf("a scope names an output with a dot, as it does an action; write '%s'", strings.ReplaceAll(glob, "/", "."))
	}
	if err := (graph.Rule{Action: glob}).Check(); err != nil {
		return err
	}
	if !strings.ContainsAny(glob, ".*") {
		return fmt.Errorf("it can match no node.action; write '%s.*' for all of that node", glob)
	}
	return nil
}
