GO ?= go
SETUP := scripts/toolchain.sh
# The toolchains that `make test` needs. Each is a name known to $(SETUP).
TEST_TOOLCHAINS := clang cuda hip
# Narrow `make test` or `make lint` with PKG=./internal/agree, and pass flags on with ARGS.
PKG ?= ./...
ARGS ?=

.PHONY: build test lint

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/twincc ./cmd/twincc

test:
	$(SETUP) $(TEST_TOOLCHAINS)
	TWINCC_TEST_STRICT=1 $(GO) test -count=1 -timeout 30m $(PKG) $(ARGS)

lint:
	$(SETUP) lint
	$(GO) vet $(PKG)
	. ./.toolchain/lint.sh && golangci-lint run $(ARGS) $(PKG)
