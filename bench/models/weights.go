package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

const (
	modelName    = "SmolLM3-3B"
	quantisation = "Q4_K_M"
	modelSource  = "https://huggingface.co/HuggingFaceTB/" + modelName + "/resolve/fcdab600285a1a9288ed2b08a38e2499bb9cca79/"
	// maxDownload is above the size of the largest of modelFiles.
	maxDownload = 5 << 30
)

var modelFiles = [...]struct{ name, sha256 string }{
	{"chat_template.jinja", "a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39"},
	{"config.json", "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1"},
	{"generation_config.json", "3458d62b3f9654f4bbe285223b0f4e5a1e67cae61c92bb6aeaadf04468bf9e01"},
	{"special_tokens_map.json", "12403efb970f069ba62ddf3b66166a27254be4a198166b61ad1ee604bd3a4515"},
	{"tokenizer.json", "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005"},
	{"tokenizer_config.json", "59a64b39f05ee0acf7479bbccf99a44d9e481c1a4a494eb03838ae3c35eb29be"},
	{"model.safetensors.index.json", "e3a7254c086c4a78f95ad5864f435d165ffed1ed8998326ce5107b4423c15b76"},
	{"model-00001-of-00002.safetensors", "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd"},
	{"model-00002-of-00002.safetensors", "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43"},
}

// weights returns the default model's GGUF file, which it makes from the publisher's weights if cache lacks it.
func weights(ctx context.Context, cache string) (string, error) {
	file := filepath.Join(cache, modelName+"-"+quantisation+".gguf")
	if exists(file) {
		return file, nil
	}
	work := filepath.Join(cache, "converting")
	converter, source, full := filepath.Join(work, "converter"), filepath.Join(work, modelName), filepath.Join(work, "bf16.gguf")
	say("making %s. This downloads llama.cpp's converter (0.4 GB) and the weights from huggingface.co (6.2 GB), needs 17 GB of disk, and keeps 3.9 GB with the server's copy.", file)
	// Later builds of the package come without the converter.
	if err := install(ctx, converter, "llama.cpp=8646=cpu*", "python=3.12", "pip", "pytorch-cpu=2.10", "transformers=5.17", "sentencepiece"); err != nil {
		return "", fmt.Errorf("%w; or name a model of your own with -model", err)
	}
	if err := os.MkdirAll(source, 0o755); err != nil {
		return "", err
	}
	for _, f := range modelFiles {
		if err := download(ctx, modelSource+f.name, filepath.Join(source, f.name), f.sha256); err != nil {
			return "", fmt.Errorf("download %s: %w", modelSource+f.name, err)
		}
	}
	say("converting and quantising, for some minutes")
	python, made := filepath.Join(converter, "bin", "python"), filepath.Join(work, "quantised.gguf")
	for _, args := range [][]string{
		{python, "-m", "pip", "install", "--disable-pip-version-check", "--no-deps", "gguf==0.19.0"}, // conda-forge's is older than the model
		{python, filepath.Join(converter, "bin", "convert_hf_to_gguf.py"), source, "--outtype", "bf16", "--outfile", full},
		{filepath.Join(converter, "bin", "llama-quantize"), full, made, quantisation},
	} {
		if _, err := output(ctx, []string{"HF_HUB_DISABLE_TELEMETRY=1"}, args...); err != nil {
			return "", err
		}
	}
	if err := os.Rename(made, file); err != nil {
		return "", err
	}
	return file, os.RemoveAll(work)
}

// download gives the file its name only once it is whole and has the digest.
func download(ctx context.Context, url, file, digest string) error {
	if exists(file) {
		return nil
	}
	say("downloading %s", filepath.Base(file))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	part, err := os.Create(file + ".part")
	if err != nil {
		return err
	}
	defer os.RemoveAll(part.Name())
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(part, sum), io.LimitReader(response.Body, maxDownload))
	if err := errors.Join(err, part.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != digest {
		return fmt.Errorf("its SHA-256 is %s, not %s", got, digest)
	}
	return os.Rename(part.Name(), file)
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
