package main

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed Modelfile
var modelfile string

// server is an Ollama on loopback, with a store of its own. conda-forge's llama-server
// is not used because it is built without AVX, and is several times slower.
type server struct {
	*daemon
	// env makes it AgentKit's default model, and title names the model and the server.
	env   []string
	title string
}

// serve starts a server for the default model. It logs to dir, and chooses its own threads if given 0.
func serve(ctx context.Context, cache, dir string, threads int) (*server, error) {
	program, err := ollama(ctx, cache)
	if err != nil {
		return nil, err
	}
	gguf, err := weights(ctx, cache)
	if err != nil {
		return nil, err
	}
	host, err := freeAddress()
	if err != nil {
		return nil, err
	}
	store, recipe := filepath.Join(cache, "store"), filepath.Join(dir, "Modelfile")
	text := fmt.Sprintf("FROM \"%s\"\n%sPARAMETER num_thread %d\n", gguf, modelfile, threads)
	if err := os.WriteFile(recipe, []byte(text), 0o600); err != nil {
		return nil, err
	}
	env := []string{"OLLAMA_HOST=" + host, "HOME=" + store, "OLLAMA_MODELS=" + store, "OLLAMA_NO_CLOUD=1", "OLLAMA_KEEP_ALIVE=1h"}
	d, err := startDaemon(filepath.Join(dir, "server.log"), env, program, "serve")
	if err != nil {
		return nil, err
	}
	name, version := strings.ToLower(modelName), ""
	err = d.await(ctx, func(ctx context.Context) bool { return answers(ctx, "http://"+host) })
	if err == nil {
		_, err = output(ctx, env, program, "create", name, "--file", recipe)
	}
	if err == nil {
		version, err = output(ctx, env, program, "--version")
	}
	if err != nil {
		d.stop()
		return nil, fmt.Errorf("ollama: %w", err)
	}
	return &server{
		daemon: d,
		env:    []string{"OLLAMA_HOST=" + host, "AGENTKIT_MODEL=ollama/" + name},
		title:  fmt.Sprintf("%s %s on Ollama %s", modelName, quantisation, strings.TrimPrefix(version, "ollama version is ")),
	}, nil
}

func ollama(ctx context.Context, cache string) (string, error) {
	if program, err := exec.LookPath("ollama"); err == nil {
		return program, nil
	}
	dir := filepath.Join(cache, "ollama")
	if !exists(dir) {
		say("installing Ollama from conda-forge into %s: a download of 25 MB", dir)
	}
	if err := install(ctx, dir, "ollama=0.24.0=cpu*"); err != nil {
		return "", fmt.Errorf("%w; or put ollama on PATH, from https://ollama.com", err)
	}
	return filepath.Join(dir, "bin", "ollama"), nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
