GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/muster ./cmd/muster

test:
	go test -race ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...

# Needs protoc. The generated code is committed.
.PHONY: generate
generate:
	protoc --plugin=protoc-gen-go="$$(go tool -n protoc-gen-go)" --plugin=protoc-gen-go-grpc="$$(go tool -n protoc-gen-go-grpc)" \
		--go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. taskscheduler/protocol/pb/scheduler.proto
