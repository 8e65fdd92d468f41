# `make test` and `make build` need only Go. The other targets fetch what they
# need from conda-forge, through scripts/toolbox.sh.
CUDA := scripts/with-cuda.sh
STANDIN := bin/standin/libcuda.so.1

.PHONY: build test figures dist test-install test-slurm race acceptance bench bench-gpu lint generate gpu gpu-check-program gpu-check test-gpu

build:
	CGO_ENABLED=0 go build -o bin/evalgpu ./cmd/evalgpu

test:
	go test ./...

# docs/theorems.md and its pictures. It resumes from runs/theorems; remove that to measure anew.
figures: build
	mkdir -p docs/theorems
	PATH="$(CURDIR)/bin:$$PATH" go run ./internal/figures

# Release archives, in dist/.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	scripts/dist.sh $(PLATFORMS)

test-install:
	scripts/install-test.sh

# Needs root, and Debian's packages.
test-slurm:
	scripts/slurm-test.sh

race:
	RAPID_CHECKS=10 go test -race -short ./...

# The checks that are too large for CI. The speed checks need an idle machine.
acceptance:
	PEERS_PYTHON=$$(scripts/toolbox.sh peers)/bin/python go test -tags acceptance -p 1 -timeout 60m -bench '^BenchmarkTarget' -benchtime 1x ./...

# Throughput beside the peers. CASES names standard networks, or files as FILE or FILE=SET.
bench:
	go run ./bench -python $$(scripts/toolbox.sh peers)/bin/python $(CASES)

# The same on the card. PYTHON needs PyTorch with CUDA, SciPy and safetensors.
PYTHON ?= python3
bench-gpu:
	$(CUDA) go run -tags gpu ./bench -device cuda -python $(PYTHON) $(CASES)

lint:
	go vet -tags acceptance,slurm ./...
	$(CUDA) go vet -tags gpu ./...
	tools=$$(scripts/toolbox.sh lint)/bin && \
	  $$tools/golangci-lint run --build-tags acceptance,slurm && \
	  $(CUDA) $$tools/golangci-lint run --build-tags gpu ./engine/... ./cmd/... && \
	  $$tools/ruff check --no-cache bench network && $$tools/mypy --strict --ignore-missing-imports --cache-dir /dev/null bench network

generate:
	go generate ./...
	scripts/ptx.sh

gpu:
	$(CUDA) go build -tags gpu -o bin/evalgpu ./cmd/evalgpu

gpu-check-program:
	$(CUDA) go build -tags gpu -ldflags=-s -o bin/gpu-check ./cmd/gpu-check

gpu-check: gpu-check-program
	bin/gpu-check

$(STANDIN): $(wildcard engine/cuda/internal/standin/* kernels/cuda/*.cu kernels/cuda/*.cuh)
	mkdir -p $(@D)
	$(CUDA) sh -c 'eval "g++ $$CGO_CFLAGS $$*"' g++ -std=c++17 -march=native -ffp-contract=off -fno-strict-aliasing -mtls-dialect=gnu2 \
	  -Wall -Wno-unknown-pragmas -Werror -shared -fPIC -Wl,-Bsymbolic -Ikernels/cuda engine/cuda/internal/standin/driver.cc -o $@ -ldl

# The CUDA backend's tests, against the stand-in driver.
test-gpu: $(STANDIN)
	LD_LIBRARY_PATH="$(CURDIR)/$(dir $(STANDIN))" $(CUDA) go test -tags gpu ./engine/... ./cmd/...
