GO ?= go
SETUP := scripts/toolchain.sh
# The toolchains that `make test` needs. Each is a name known to $(SETUP).
TEST_TOOLCHAINS := clang cuda hip cuda13
# Narrow `make test` or `make lint` with PKG=./internal/agree, and pass flags on with ARGS.
PKG ?= ./...
ARGS ?=

.PHONY: build demo test lint gpu-test gpu-build gpu-run bench

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/twincc ./cmd/twincc

demo: build
	$(SETUP) clang cuda
	@PATH="$(CURDIR)/bin:$$PATH" scripts/demo.sh build/demo

test:
	$(SETUP) $(TEST_TOOLCHAINS)
	TWINCC_TEST_STRICT=1 $(GO) test -count=1 -timeout 30m $(PKG) $(ARGS)

lint:
	$(SETUP) lint
	$(GO) vet $(PKG)
	. ./.toolchain/lint.sh && golangci-lint run $(ARGS) $(PKG)

gpu-test: gpu-build
	build/gpu-test/run.sh

gpu-build: build
	$(SETUP) clang cuda
	PATH="$(CURDIR)/bin:$$PATH" test/gpu/build.sh build/gpu-test

gpu-run:
	build/gpu-test/run.sh

bench: build
	$(SETUP) clang cuda hip ccache
	$(GO) run ./bench $(ARGS)
