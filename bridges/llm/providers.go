package llm

import (
	"net"
	"net/url"
	"strings"
)

const providerNames = "openai, anthropic, gemini, qwen, deepseek, ollama and llamacpp"

// provider is what the first part of a model's name stands for.
type provider struct {
	name       string
	format     format
	address    string
	addressVar string
	// keyVars are tried in order.
	keyVars []string
}

func providerNamed(name string) (provider, bool) {
	var p provider
	switch name {
	case "openai":
		p = provider{name, openAI{completionTokens: true}, "https://api.openai.com/v1", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}}
	case "anthropic":
		p = provider{name, anthropic{}, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY"}}
	case "gemini":
		p = provider{name, gemini{}, "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}}
	case "qwen":
		p = provider{name, openAI{objectMode: true}, "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_BASE_URL", []string{"DASHSCOPE_API_KEY"}}
	case "deepseek":
		p = provider{name, openAI{objectMode: true, wantsReasoning: true}, "https://api.deepseek.com", "DEEPSEEK_BASE_URL", []string{"DEEPSEEK_API_KEY"}}
	case "ollama":
		p = provider{name, openAI{addsVersion: true}, "http://127.0.0.1:11434", "OLLAMA_HOST", []string{"OLLAMA_API_KEY"}}
	case "llamacpp":
		p = provider{name, openAI{addsVersion: true}, "http://127.0.0.1:8080", "LLAMACPP_BASE_URL", []string{"LLAMA_API_KEY"}}
	}
	return p, p.name != ""
}

func (p provider) usualAddress(getenv func(string) string) (*url.URL, error) {
	address := strings.TrimSpace(getenv(p.addressVar))
	if address == "" {
		address = p.address
	} else if p.name == "ollama" && !strings.Contains(address, "://") {
		address = ollamaAddress(address)
	}
	return parseAddress(p.addressVar, address)
}

// ollamaAddress reads OLLAMA_HOST, which is also where that server listens: it may
// lack a port or a host, or name every interface.
func ollamaAddress(text string) string {
	text, path, _ := strings.Cut(text, "/")
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "11434"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/" + path
}
