# `make test` and `make build` need only Go. The other targets fetch what they
# need from conda-forge, through scripts/toolbox.sh.
CUDA := scripts/with-cuda.sh
STANDIN := bin/standin/libcuda.so.1

.PHONY: build test figures dist test-install test-python test-slurm test-arm race acceptance bench bench-gpu lint generate gpu gpu-check-program gpu-check standin test-gpu machine-code

build:
	CGO_ENABLED=0 go build -o bin/evalgpu ./cmd/evalgpu

test:
	go test ./...

# docs/theorems.md and its pictures. It resumes from runs/theorems; remove that to measure anew.
figures: build
	mkdir -p docs/theorems
	PATH="$(CURDIR)/bin:$$PATH" go run ./internal/figures

# Release archives and Python wheels, in dist/.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	scripts/dist.sh $(PLATFORMS)

test-install:
	scripts/install-test.sh

test-python:
	scripts/python-test.sh

# Needs root, and Debian's packages.
test-slurm:
	scripts/slurm-test.sh

# The NEON kernels, and the bounds that rest on how arm64 rounds. Needs Debian's qemu-user.
ON_ARM := GOARCH=arm64 CGO_ENABLED=0 RAPID_CHECKS=10 go test -short -exec qemu-aarch64
test-arm:
	GOARCH=arm64 go vet ./internal/kernels
	$(ON_ARM) ./internal/kernels ./internal/interval ./internal/steps ./formula ./experiment/proof
	$(ON_ARM) ./engine ./domain ./experiment/train -run 'Conformance/neon|FiniteDifferences|BitsOfTheirDefinition|SeedAlone|GaussNewtonStep'

race:
	RAPID_CHECKS=10 go test -race -short ./...

# The checks that are too large for CI. The speed checks need an idle machine, and those
# of the tables need pdflatex, which Debian has in texlive-latex-base.
acceptance: standin gpu-check-program
	rm -f bin/standin/gpu-check.md
	LD_LIBRARY_PATH=bin/standin bin/gpu-check -time 60m -only networks,training -o bin/standin/gpu-check.md
	LD_LIBRARY_PATH="$(CURDIR)/bin/standin" $(CUDA) go test -tags gpu -timeout 30m ./cmd/evalgpu
	PEERS_PYTHON=$$(scripts/toolbox.sh peers)/bin/python go test -tags acceptance -p 1 -timeout 60m -bench '^BenchmarkTarget' -benchtime 1x ./...
	scripts/python-test.sh speed

# Throughput beside the peers. CASES names standard networks, or files as FILE or FILE=SET.
# With BASE, a commit, it also times the jobs of bench/jobs.go beside that build, at SCALE times their size.
SCALE ?= 1
bench:
	go run ./bench -python $$(scripts/toolbox.sh peers)/bin/python -base '$(BASE)' -scale $(SCALE) $(CASES)

# The same on the card. PYTHON needs PyTorch with CUDA, and NumPy.
PYTHON ?= python3
bench-gpu:
	$(CUDA) go run -tags gpu ./bench -device cuda -python $(PYTHON) $(CASES)

lint:
	go vet -tags acceptance,slurm,machinecode ./...
	$(CUDA) go vet -tags gpu ./...
	tools=$$(scripts/toolbox.sh lint)/bin && \
	  $$tools/golangci-lint run --build-tags acceptance,slurm,machinecode && \
	  $(CUDA) $$tools/golangci-lint run --build-tags gpu ./engine/... ./cmd/... && \
	  $$tools/ruff check --no-cache internal/peers network python && \
	  $$tools/mypy --strict --ignore-missing-imports --cache-dir /dev/null internal/peers network && \
	  $$tools/mypy --strict --ignore-missing-imports --cache-dir /dev/null python

generate:
	go generate ./...
	scripts/ptx.sh

gpu:
	$(CUDA) go build -tags gpu -o bin/evalgpu ./cmd/evalgpu

# bin/gpu-kit is all that a machine with a card needs.
gpu-check-program:
	$(CUDA) go build -tags gpu -ldflags='-s -w' -o bin/gpu-kit/ ./cmd/gpu-check ./cmd/evalgpu
	gzip -f bin/gpu-kit/evalgpu
	ln -f bin/gpu-kit/gpu-check bin/gpu-check

gpu-check: gpu-check-program
	bin/gpu-kit/gpu-check -python $(PYTHON)

# Counts the instructions of the kernels' machine code for an H100.
machine-code:
	PATH="$$(scripts/toolbox.sh nvcc)/bin:$$(scripts/toolbox.sh nvdisasm)/bin:$$PATH" go test -tags machinecode -count 1 -v ./engine/internal/codegen

$(STANDIN): engine/internal/cuda/standin/driver.cc
	mkdir -p $(@D)
	$(CUDA) sh -c 'eval "g++ $$CGO_CFLAGS $$*"' g++ -std=c++17 -Wall -Werror -shared -fPIC -Wl,-Bsymbolic $< -o $@ -ldl

# A driver that executes PTX on the CPU. LD_LIBRARY_PATH=bin/standin selects it.
standin: $(STANDIN)
	go build -o bin/standin/device ./engine/internal/cuda/standin/device

# The CUDA backend's tests, against the stand-in driver.
test-gpu: standin
	LD_LIBRARY_PATH="$(CURDIR)/$(dir $(STANDIN))" $(CUDA) go test -tags gpu -timeout 20m ./engine/... ./cmd/gpu-check
	LD_LIBRARY_PATH="$(CURDIR)/$(dir $(STANDIN))" $(CUDA) go test -tags gpu ./cmd/evalgpu -run 'OnACard|InOneLaunch|Devices'
