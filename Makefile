# The tools are built into .cache, which keeps them out of go.mod.
BUF_VERSION := v1.75.0
LINT_VERSION := v2.15.0
BUF := .cache/tools/buf-$(BUF_VERSION)/buf
LINT := .cache/tools/golangci-lint-$(LINT_VERSION)/golangci-lint
JS_TOOLS := .cache/npm/lint/node_modules/.bin
TARGETS := linux/arm64 linux/arm darwin/arm64 windows/amd64
FUZZTIME := 30s

export CGO_ENABLED := 0

.PHONY: build test test-tools test-compile test-compile-guest test-python test-units test-e2e test-kernel test-bench race fuzz lint lint-js cross generate bench bench-dora bench-machines bench-browser bench-android bench-desktop bench-model

# Go's default loader for ARMv7 is not the one that Debian and Raspberry Pi OS have.
build:
	go build -trimpath -o bin/ ./cmd/agentkit
	go build -trimpath -o bin/ $(if $(filter arm,$(shell go env GOARCH)),-ldflags='-I /lib/ld-linux-armhf.so.3') ./cmd/agentkit-native

# go vet is left to lint, which runs all of it.
test:
	$(MAKE) --no-print-directory -j2 test-tools test-compile
	$(MAKE) --no-print-directory -j3 test-python test-units test-compile-guest
	$(MAKE) --no-print-directory -j2 test-e2e test-kernel

test-python:
	python/check.sh test

# The slowest package goes first, so that the others fill the time that it spends waiting.
test-units:
	go test -vet=off ./nodes/browser $$(go list ./... | grep -v -e /e2e -e /bench -e '/nodes/browser$$')

# The end-to-end tests start many processes, so their packages run one at a time.
# They build the binary themselves, which the test cache cannot see.
test-e2e:
	go test -vet=off -count=1 -p 1 -timeout 15m $$(go list ./e2e/... | grep -v -e /e2e/kernel -e /e2e/agents -e /e2e/web)

# The guests take the time that the other tests spend waiting, and then the outside agents and the web pages do.
test-kernel:
	nice -n 10 go test -vet=off -count=1 -timeout 15m ./e2e/kernel/...
	go test -vet=off -count=1 -p 1 -timeout 15m ./e2e/agents ./e2e/web/...

# Runs each benchmark briefly, to see that it still works. It needs what make test installs.
test-bench:
	go test -vet=off -count=1 -p 1 -timeout 15m ./bench/...

test-tools:
	e2e/install.sh $$(sed '/^#/d' e2e/packages.txt) || test "$$CI" != true
	e2e/kernel/setup.sh
	e2e/pip.sh devices/modbus/modbustest/requirements.txt modbus || test "$$CI" != true
	e2e/pip.sh core/report/testdata/requirements.txt junit || test "$$CI" != true
	e2e/pip.sh e2e/testdata/desktop/requirements.txt accesskit || test "$$CI" != true
	e2e/npm.sh e2e/web/npm web || test "$$CI" != true
	e2e/npm.sh e2e/vendors/npm vendors || test "$$CI" != true
	e2e/npm.sh e2e/agents/npm agents || test "$$CI" != true
	e2e/node22.sh || test "$$CI" != true
	e2e/pip.sh python/requirements-dev.txt dev || test "$$CI" != true
	e2e/pip.sh python/requirements-oldest.txt oldest || test "$$CI" != true

# These fill Go's cache: the host's while the tools download, and the kernel rig's while the unit tests wait.
test-compile:
	go build ./...

test-compile-guest:
	GOOS=linux GOARCH=arm64 nice -n 19 go build -o /dev/null ./cmd/agentkit

# ONLY picks one target, such as linux-arm64.
.PHONY: dist test-dist test-systemd test-v4l2 test-armv7
dist:
	rm -rf dist
	go run ./cmd/dist $(if $(ONLY),-only '$(ONLY)')

# Builds every target twice, and runs the ARM ones under qemu-user.
test-dist:
	e2e/install.sh qemu-arm:qemu-user unshare:util-linux dpkg:dpkg git:git
	go test -vet=off -count=1 -timeout 60m ./e2e/install -run TestEveryTarget -every-target

# Boots Debian's systemd on the kernel rig, and installs the arm64 package there.
test-systemd:
	CI=true e2e/kernel/setup.sh
	e2e/kernel/debian.sh
	go test -vet=off -count=1 -timeout 60m ./e2e/kernel -run TestSystemd -systemd

# Runs Debian's arm64 ffmpeg on the kernel rig, against the kernel's test camera.
test-v4l2:
	CI=true e2e/kernel/setup.sh
	e2e/kernel/debian.sh ffmpeg ffmpeg
	go test -vet=off -count=1 -timeout 60m ./e2e/kernel -run TestCamera -camera

# -trimpath shares the build cache with dist.
test-armv7:
	e2e/install.sh qemu-arm:qemu-user unshare:util-linux
	GOARCH=arm GOARM=7 e2e/emulate.sh arm go test -trimpath -vet=off -count=1 -p 1 -timeout 30m ./dataflow/... ./core/... ./internal/...

# Plays FAULTS faults on a hub and two boards. SEED=0 draws a seed, and KEEP is a folder to leave the machines in.
SEED := 0
FAULTS := 240
.PHONY: faults
faults:
	e2e/install.sh unshare:util-linux ip:iproute2
	CI=true go test -vet=off -count=1 -timeout 0 -v -run '^TestFaults$$' ./e2e/machines -seed $(SEED) -faults $(FAULTS) $(if $(KEEP),-keep '$(abspath $(KEEP))')

# Needs a C compiler.
race:
	CGO_ENABLED=1 go test -race -short ./...

fuzz:
	@set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

lint: $(LINT) $(BUF) cross lint-js
	python/check.sh lint
	go vet ./...
	$(LINT) run --timeout 15m ./...
	go mod tidy -diff
	$(BUF) lint
	$(BUF) format --diff --exit-code
	@rm -rf .cache/generated && $(BUF) generate --output .cache/generated
	@diff -r -x '*.proto' -x doc.go proto .cache/generated/proto || { echo 'the generated code is stale: run make generate'; exit 1; }

lint-js:
	e2e/npm.sh e2e/jslint lint
	$(JS_TOOLS)/eslint --config e2e/jslint/eslint.config.mjs --max-warnings 0 .
	$(JS_TOOLS)/tsc --project e2e/jslint

cross:
	@set -e; for target in $(TARGETS); do \
		echo "building for $$target"; \
		GOOS=$${target%/*} GOARCH=$${target#*/} go build ./...; \
	done

generate: $(BUF)
	$(BUF) format --write
	$(BUF) generate
	python/generate.sh
	go run ./cmd/generate

bench:
	go run ./bench
	$(MAKE) --no-print-directory bench-dora

# Needs Rust, and installs dora-rs into .cache. FLAGS=-write puts the figures into docs/dora.md, and FLAGS=-help lists the rest.
bench-dora:
	go run ./bench/dora $(FLAGS)

# Starts 50 daemons and 500 nodes, which take 4 GiB. MACHINES is three or more counts, such as 4,10,20.
bench-machines:
	go run ./bench -part machines,daemon $(if $(MACHINES),-machines $(MACHINES)) $(if $(MESSAGES),-messages $(MESSAGES))

# Needs Chromium, and installs the tools that it compares with into .cache/npm/peers.
bench-browser:
	go run ./bench -part browser

# Needs adb. DUMPS is a folder of uiautomator dumps.
bench-android:
	go run ./bench -part android $(if $(DUMPS),-dumps '$(DUMPS)')

# Needs Xvfb, at-spi2-core, gtk-3-examples and python3-pyatspi.
bench-desktop:
	go run ./bench -part desktop

# Runs a real model. The first time, it downloads 6.6 GB to make one in .cache/models.
bench-model:
	go run ./bench/models

$(BUF):
	@echo 'installing buf $(BUF_VERSION) into .cache/tools'
	GOBIN='$(abspath $(@D))' go install github.com/bufbuild/buf/cmd/buf@$(BUF_VERSION)

$(LINT):
	@echo 'installing golangci-lint $(LINT_VERSION) into .cache/tools'
	GOBIN='$(abspath $(@D))' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
