package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/internal/process"
)

// MaxText is the most characters that are spoken at once, which takes some minutes.
const MaxText = 2000

// mandarin is the voice that reads Chinese characters. In version 1.51, "cmn" spells out their pinyin in English.
const mandarin = "cmn-latn-pinyin"

// CheckLanguage refuses what is not shaped like a language's code, since espeak-ng also takes a file's path there.
func CheckLanguage(code string) error {
	if code != "" && !regexp.MustCompile(`^[a-zA-Z]{2,3}(-[a-zA-Z0-9]{1,10}){0,4}$`).MatchString(code) {
		return fmt.Errorf("%.40q is not a code such as en, en-us or zh; `espeak-ng --voices` lists them", code)
	}
	return nil
}

// Speech is a text as a source of sound. With no language, one that has Chinese characters is
// Mandarin, and any other English.
func Speech(text, language string) (Source, error) {
	if err := CheckLanguage(language); err != nil {
		return nil, fmt.Errorf("language: %w", err)
	}
	if n := utf8.RuneCountInString(text); n > MaxText {
		return nil, fmt.Errorf("text: it has %d characters, and the limit is %d", n, MaxText)
	}
	if text = strings.TrimSpace(plain(text)); text == "" {
		return nil, errors.New("text: it is empty")
	}
	return speech{text, voiceFor(text, language)}, nil
}

type speech struct{ text, voice string }

func voiceFor(text, language string) string {
	switch language = strings.ToLower(language); language {
	case "zh", "zh-cn", "zh-tw", "zh-hans", "zh-hant", "zh-cmn", "cmn":
		return mandarin
	case "":
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
			return mandarin
		}
		return "en"
	}
	return language
}

// plain takes out what espeak-ng obeys even with markup off: phonemes in double brackets, and
// commands that begin with a control character.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '[':
			return '('
		case r == ']':
			return ')'
		case r != '\n' && unicode.IsControl(r), r == utf8.RuneError:
			return ' '
		}
		return r
	}, text)
}

func (s speech) open(ctx context.Context, player *command) (input []string, err error) {
	path, err := process.Find("espeak-ng", "espeak-ng")
	if err != nil {
		return nil, err
	}
	// It is not left to play by itself, since it ends well even where there is no sound card.
	var wav bytes.Buffer
	espeak := newCommand(ctx, path, "--stdin", "--stdout", "-b", "1", "-v", s.voice)
	espeak.Stdin, espeak.Stdout = strings.NewReader(s.text+"\n"), &wav
	if err := espeak.run(); err != nil {
		return nil, fmt.Errorf("speak in %s: %w", s.voice, err)
	}
	player.Stdin = &wav
	return []string{"-f", "wav", "-i", "pipe:0"}, nil
}

func (speech) close() {}
