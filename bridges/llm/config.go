package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

const (
	modelVar       = "AGENTKIT_MODEL"
	maxFallbacks   = 8
	defaultTimeout = 5 * time.Minute
	maxTimeout     = 24 * time.Hour
)

// Config chooses a model. Nodes embed it in their own.
type Config struct {
	Model     string        `json:"model" doc:"PROVIDER/NAME, such as ollama/qwen3:8b (default: $AGENTKIT_MODEL)"`
	BaseURL   string        `json:"base_url" doc:"The API's address (default: the provider's)"`
	APIKeyEnv string        `json:"api_key_env" doc:"The environment variable that holds the key (default: the provider's, for its own address only)"`
	Fallback  []Fallback    `json:"fallback" doc:"Models to try, in order, when that one fails"`
	Timeout   time.Duration `json:"model_timeout" doc:"The longest wait for an answer to begin or go on (default: 5m)"`
	// Temperature applies to a request that sets none.
	Temperature *float64 `json:"temperature" min:"0" max:"2" doc:"How freely the model chooses its words (default: the server's)"`
}

// Fallback is a further model. It inherits neither an address nor a key.
type Fallback struct {
	Model     string `json:"model" required:"true" doc:"PROVIDER/NAME"`
	BaseURL   string `json:"base_url" doc:"The API's address (default: the provider's)"`
	APIKeyEnv string `json:"api_key_env" doc:"The environment variable that holds the key"`
}

// Check finds the mistakes that show without the environment. No model is no mistake.
func (c Config) Check() error {
	if len(c.Fallback) > maxFallbacks {
		return fmt.Errorf("fallback lists %d models; the limit is %d", len(c.Fallback), maxFallbacks)
	}
	if c.Timeout < 0 || c.Timeout > maxTimeout {
		return fmt.Errorf("model_timeout must be between 0 and %v", maxTimeout)
	}
	for i, f := range c.Fallback {
		if f.Model == "" {
			return fmt.Errorf("fallback %d has no model", i+1)
		}
		if err := f.check(); err != nil {
			return fmt.Errorf("fallback %d: %w", i+1, err)
		}
	}
	return Fallback{c.Model, c.BaseURL, c.APIKeyEnv}.check()
}

func (f Fallback) check() error {
	if f.Model != "" {
		if _, _, err := parseModel(f.Model); err != nil {
			return err
		}
	}
	if f.BaseURL != "" {
		if _, err := parseAddress("base_url", f.BaseURL); err != nil {
			return err
		}
	}
	// The value is not repeated: the usual mistake is to write the key itself.
	if strings.ContainsFunc(f.APIKeyEnv, func(r rune) bool { return r == '-' || !isNameRune(r) }) {
		return errors.New("api_key_env takes the name of an environment variable, such as MY_API_KEY, and not a key")
	}
	return nil
}

// New returns the model that c names, or else $AGENTKIT_MODEL. It contacts nothing.
// Its error is [ErrNoModel] if neither names one.
func New(c Config, getenv func(string) string) (Model, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if c.Model == "" {
		if c.Model = strings.TrimSpace(getenv(modelVar)); c.Model == "" {
			return nil, ErrNoModel
		}
		if _, _, err := parseModel(c.Model); err != nil {
			return nil, fmt.Errorf("%s: %w", modelVar, err)
		}
	}
	var models chain
	for _, f := range append([]Fallback{{c.Model, c.BaseURL, c.APIKeyEnv}}, c.Fallback...) {
		e, err := f.resolve(getenv)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Model, err)
		}
		e.client, e.timeout = newClient(), cmp.Or(c.Timeout, defaultTimeout)
		e.temperature = c.Temperature
		models = append(models, e)
	}
	return models, nil
}

// resolve settles the address and the key. A provider's usual key goes only where
// the vendor's own client would send it: to its own server, or to the one that its
// address variable names. Any other server gets a key only through api_key_env.
func (f Fallback) resolve(getenv func(string) string) (*endpoint, error) {
	p, name, err := parseModel(f.Model)
	if err != nil {
		return nil, err
	}
	own, _ := url.Parse(p.address) // a constant
	usual, usualErr := p.usualAddress(getenv)
	e := &endpoint{provider: p, model: name, base: usual}
	if f.BaseURL != "" {
		e.base, err = parseAddress("base_url", f.BaseURL)
	} else {
		err = usualErr
	}
	if err != nil {
		return nil, err
	}
	switch {
	case f.APIKeyEnv != "":
		// A key of letters and digits passes for a name, so an unset one is not repeated.
		if e.key = strings.TrimSpace(getenv(f.APIKeyEnv)); e.key == "" {
			return nil, failure(Auth, "the environment variable that api_key_env names is not set")
		}
		e.keyAdvice = "check the key in " + f.APIKeyEnv
	case sameServer(e.base, own) || usualErr == nil && sameServer(e.base, usual):
		e.keyAdvice = "set " + p.keyVars[0] + " to a valid key"
		for _, variable := range p.keyVars {
			if e.key = strings.TrimSpace(getenv(variable)); e.key != "" {
				e.keyAdvice = "check the key in " + variable
				break
			}
		}
		if e.key == "" && own.Scheme == "https" && sameServer(e.base, own) {
			return nil, failure(Auth, "no key: set %s, or name another variable in api_key_env", p.keyVars[0])
		}
	default:
		e.keyAdvice = "no key was sent: with this base_url, name the key's variable in api_key_env"
	}
	return e, nil
}

func parseModel(text string) (provider, string, error) {
	prefix, name, _ := strings.Cut(text, "/")
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
		return provider{}, "", fmt.Errorf("model %q is not PROVIDER/NAME, such as ollama/qwen3:8b; the providers are %s", text, providerNames)
	}
	p, ok := providerNamed(prefix)
	if !ok {
		return p, "", fmt.Errorf("model %q has no known provider: use one of %s; for any other OpenAI-compatible server, write openai/%s with base_url",
			text, providerNames, text)
	}
	return p, name, nil
}

// parseAddress does not repeat a wrong address, which may hold a key.
func parseAddress(place, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fmt.Errorf("%s must be an http or https address, such as http://127.0.0.1:8080/v1", place)
	}
	if u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != "" {
		return nil, fmt.Errorf("%s may hold no password, query or fragment; name a key's variable in api_key_env", place)
	}
	return u, nil
}

func sameServer(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}
