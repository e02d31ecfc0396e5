package llm

import (
	"errors"
	"fmt"
	"testing"
)

// Nothing here makes a request.
func TestWhereARequestAndItsKeyWouldGo(t *testing.T) {
	const other = "http://127.0.0.1:9/v1"
	for _, c := range []struct {
		config   Config
		env      env
		url, key string
	}{
		{Config{}, env{modelVar: "openai/m", "OPENAI_API_KEY": "k\n"}, "https://api.openai.com/v1/chat/completions", "k"},
		{Config{Model: "qwen/m"}, env{modelVar: "openai/m", "DASHSCOPE_API_KEY": "k"}, "https://dashscope.aliyuncs.com/compatible-mode/v1/chat/completions", "k"},
		{Config{Model: "deepseek/m"}, env{"DEEPSEEK_API_KEY": "k"}, "https://api.deepseek.com/chat/completions", "k"},
		{Config{Model: "anthropic/m", BaseURL: "https://api.anthropic.com/v1/"}, env{"ANTHROPIC_API_KEY": "k"}, "https://api.anthropic.com/v1/messages", "k"},
		{Config{Model: "gemini/models/m?"}, env{"GOOGLE_API_KEY": "k"}, "https://generativelanguage.googleapis.com/v1/models/m%3F:streamGenerateContent?alt=sse", "k"},
		{Config{Model: "gemini/m"}, env{"GOOGLE_GEMINI_BASE_URL": other + "beta"}, other + "beta/models/m:streamGenerateContent?alt=sse", ""},
		{Config{Model: "llamacpp/m"}, env{"OPENAI_API_KEY": "k"}, "http://127.0.0.1:8080/v1/chat/completions", ""},
		{Config{Model: "ollama/m"}, nil, "http://127.0.0.1:11434/v1/chat/completions", ""},
		{Config{Model: "ollama/m"}, env{"OLLAMA_HOST": "0.0.0.0"}, "http://127.0.0.1:11434/v1/chat/completions", ""},
		{Config{Model: "ollama/m"}, env{"OLLAMA_HOST": "[::1]:9"}, "http://[::1]:9/v1/chat/completions", ""},
		{Config{Model: "openai/m"}, env{"OPENAI_BASE_URL": other}, other + "/chat/completions", ""},
		{Config{Model: "openai/m"}, env{"OPENAI_BASE_URL": other, "OPENAI_API_KEY": "k"}, other + "/chat/completions", "k"},
		{Config{Model: "openai/m", BaseURL: other}, env{"OPENAI_BASE_URL": other, "OPENAI_API_KEY": "k"}, other + "/chat/completions", "k"},
		{Config{Model: "openai/m", BaseURL: other}, env{"OPENAI_API_KEY": "k"}, other + "/chat/completions", ""},
		{Config{Model: "openai/m", BaseURL: "http://api.openai.com/v1"}, env{"OPENAI_API_KEY": "k"}, "http://api.openai.com/v1/chat/completions", ""},
		{Config{Model: "openai/m", BaseURL: other, APIKeyEnv: "MINE"}, env{"OPENAI_API_KEY": "k", "MINE": "m"}, other + "/chat/completions", "m"},
	} {
		m, err := New(c.config, c.env.get)
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		e := m.(chain)[0]
		if url := e.provider.format.url(e.base.String(), e.model, 0); url != c.url || e.key != c.key {
			t.Errorf("%+v: got %s with %q", c, url, e.key)
		}
	}
}

func TestMistakesSayWhatToDo(t *testing.T) {
	if _, err := New(Config{}, env{}.get); !errors.Is(err, ErrNoModel) || (Config{}).Check() != nil {
		t.Errorf("got %v", err)
	}
	for want, c := range map[string]Config{
		"not PROVIDER/NAME":          {Model: "gpt-5"},
		"write openai/org/m":         {Model: "org/m"},
		"AGENTKIT_MODEL: model":      {},
		"set OPENAI_API_KEY":         {Model: "openai/m"},
		"http or https address":      {BaseURL: testKey},
		"no password":                {BaseURL: "https://me:" + testKey + "@127.0.0.1"},
		"query":                      {BaseURL: "https://127.0.0.1?key=" + testKey},
		"and not a key":              {APIKeyEnv: testKey},
		"api_key_env names is not":   {Model: "ollama/m", APIKeyEnv: "AIza0123456789"},
		"fallback 1 has no model":    {Fallback: []Fallback{{}}},
		"the limit is 8":             {Fallback: make([]Fallback, 9)},
		"model_timeout must":         {Timeout: -1},
		"gemini/m: no key: set GEMI": {Model: "ollama/m", Fallback: []Fallback{{Model: "gemini/m"}}},
	} {
		_, err := New(c, env{modelVar: "wrong"}.get)
		wantIn(t, fmt.Sprint(err), want, "!0123456789")
	}
}
