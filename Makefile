# One setting for every build lets the tests, and the programs that they build, share the build cache.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
VERSION ?= $(shell bin/muster --version | sed 's/.* //')
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

.PHONY: dist install test-interop build test lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/muster ./cmd/muster

# The race detector needs a C compiler; Go turns cgo off where there is none. Its pause at exit would cost a second a package.
test:
	GORACE=atexit_sleep_ms=0 go test $(if $(filter 1,$(shell go env CGO_ENABLED)),-race) ./...

lint:
	go vet ./...
	for main in examples/mains/*.go; do go vet $$main || exit; done
	$(GOLANGCI_LINT) run ./...

# Needs protoc. The generated code is committed.
.PHONY: generate
generate:
	protoc --plugin=protoc-gen-go="$$(go tool -n protoc-gen-go)" --plugin=protoc-gen-go-grpc="$$(go tool -n protoc-gen-go-grpc)" \
		--go_out=module=github.com/muster-mr/muster:. --go-grpc_out=module=github.com/muster-mr/muster:. \
		taskscheduler/protocol/pb/scheduler.proto internal/storage/hdfspb/hdfs.proto
	go generate ./cmd/muster/internal/scaffold

# Runs every package that has a test with the interop tag. The tests install what they need.
INTEROP ?= $(addprefix ./,$(sort $(dir $(shell git grep --untracked -lE '^//go:build.* interop' -- '*_test.go'))))
test-interop:
	go test -tags interop -count=1 -p=1 -timeout=30m $(INTEROP)

# CHAOS takes -faults N, -seed N and -rigs, which lists any of hdfs,s3,zookeeper or is hosts.
.PHONY: chaos
chaos:
	go test -tags chaos -count=1 -timeout=60m -v ./test/chaos $(CHAOS)

dist: build
	packaging/dist "$(VERSION)" $(PLATFORMS)

install: build
	packaging/install bin/muster "$(DESTDIR)$(PREFIX)"
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/muster"

# mypy takes one folder at a time, because scripts in different folders share names.
PYTHON_FILES = $(shell git ls-files '*.py' ':!*_pb2*.py')
.PHONY: lint-python
lint-python:
	test/venv linters .ci/python-linters.txt
	.cache/linters/bin/ruff check $(PYTHON_FILES)
	.cache/linters/bin/ruff format --check $(PYTHON_FILES)
	for dir in $(sort $(dir $(PYTHON_FILES))); do \
		.cache/linters/bin/mypy --strict --ignore-missing-imports --allow-subclassing-any --exclude _pb2 $$dir || exit; \
	done

# BENCH takes names of rows and the flags of bench/main.go. Without PEERS there are no Spark figures.
PEERS ?= $(abspath $(wildcard ../shared/peers/run))
.PHONY: bench
bench: build
	go run ./bench -peers "$(PEERS)" $(BENCH)

# Runs each fuzz target in turn, or those whose file or name matches FUZZ. FUZZFLAGS go to `go test`.
FUZZTIME ?= 30s
.PHONY: fuzz
fuzz:
	@git grep --untracked -oE '^func Fuzz[A-Za-z]+' -- '*_test.go' | grep -e '$(FUZZ)' | sed 's/:func / /' | while read -r file name; do \
		echo "== $$name in $$file"; \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(FUZZFLAGS) || exit; \
	done
