LINT_VERSION := 2.16.0
LINT := $(CURDIR)/.tools/golangci-lint
MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod))
PACKAGES := ./...
NODE_MODULES := web/node_modules/.package-lock.json
CHROMIUM = $(or $(BATON_TEST_CHROMIUM),$(shell command -v chromium || command -v chromium-browser || command -v google-chrome))

# Whatever cannot run here adds a line to this file.
export BATON_TEST_SKIPS := $(CURDIR)/.tools/skipped

.PHONY: test build vet lint unit begin
.NOTPARALLEL:

# test runs every check. One that lacks a tool or a server is skipped, which with CI=true is a failure.
test: vet lint unit console-test
	@if [ -s "$$BATON_TEST_SKIPS" ]; then \
		echo "Skipped on this machine:"; sort -u "$$BATON_TEST_SKIPS" | sed 's/^/  /'; \
		[ "$$CI" != true ] || { echo "With CI=true, a skip is a failure."; exit 1; }; \
	else echo "Nothing was skipped."; fi

build:
	CGO_ENABLED=0 go build -trimpath -o bin/baton ./cmd/baton

vet:
	@set -e; for module in $(MODULES); do echo "go vet $$module"; go -C $$module vet $(PACKAGES); done

lint: begin
	@set -e; \
	if "$(LINT)" version 2>/dev/null | grep -qF ' $(LINT_VERSION) ' || \
		GOBIN="$(CURDIR)/.tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); \
	then for module in $(MODULES); do \
		echo "golangci-lint $$module"; (cd $$module; "$(LINT)" run --allow-parallel-runners $(PACKAGES)); done; \
	else echo "golangci-lint, which could not be installed" >>"$$BATON_TEST_SKIPS"; fi

# Results are never taken from the cache, which knows nothing of the servers.
unit: begin
	@if [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $$(go env CC) >/dev/null; then race=-race; \
	else race=; export CGO_ENABLED=0; echo "the race detector, which needs cgo and a C compiler" >>"$$BATON_TEST_SKIPS"; fi; \
	echo "go test $$race $(PACKAGES)"; go test $$race -count=1 $(PACKAGES)

# console rebuilds what is generated and committed: the API's types, and web/dist.
.PHONY: console console-test
console: $(NODE_MODULES)
	cd web && npm run -s types && npm run -s build

console-test: begin
	@set -e; \
	if ! node -e 'process.exit(+(parseInt(process.versions.node) < 26))' 2>/dev/null || \
		! command -v npm >/dev/null; \
	then echo "the console's checks and browser tests, which need Node.js 26 and npm" >>"$$BATON_TEST_SKIPS"; exit; fi; \
	if ! $(MAKE) -s $(NODE_MODULES); \
	then echo "the console's checks and browser tests, whose packages could not be installed" >>"$$BATON_TEST_SKIPS"; exit; fi; \
	npm --prefix web run check; npm --prefix web test; \
	npm --prefix web run -s types -- --check || { echo "The console's types are out of date. Run make console."; exit 1; }; \
	npm --prefix web run -s build -- --logLevel warn --emptyOutDir --outDir ../.tools/dist; \
	diff -rq web/dist .tools/dist || { echo "web/dist is out of date. Run make console."; exit 1; }; \
	if [ -n "$(CHROMIUM)" ]; then $(MAKE) -s build; BATON_TEST_CHROMIUM="$(CHROMIUM)" npm --prefix web run browser; \
	else echo "the console's browser tests, which need Chromium on PATH or in BATON_TEST_CHROMIUM" >>"$$BATON_TEST_SKIPS"; fi

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci --no-audit --no-fund

begin:
	@mkdir -p .tools && : >"$$BATON_TEST_SKIPS"

# bench measures Baton and its peers. ARGS holds flags, which bench/README.md explains.
.PHONY: bench
bench: build
	@# Copied, as by an install: of a file that the linker has just mapped, Linux counts 4 MiB more as resident.
	@cp bin/baton bin/baton.copy && mv bin/baton.copy bin/baton
	go -C bench build -o ../bin/ ./cmd/...
	bin/bench $(ARGS)

# soak runs a cluster under faults, and checks that nothing is lost. ARGS holds flags; see docs/testing.md.
.PHONY: soak
soak: build
	go build -o bin/soak ./soak
	bin/soak $(ARGS)

# simulate runs many more seeds than test does. See docs/testing.md.
SEEDS := 10000
.PHONY: simulate
simulate:
	GOGC=400 go test -count=1 -v -timeout 0 -run '^TestSimulation' ./internal/engine -seeds $(SEEDS)

# dist writes an archive for each platform, and their checksums, to dist/.
VERSION = $(shell git describe --tags --always --dirty)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
.PHONY: dist
dist:
	@set -e; rm -rf dist; version='$(VERSION)'; : "$${version:?outside a git clone, run make dist VERSION=v1.2.3}"; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=baton-$$version-$$os-$$arch; echo "dist/$$name"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -o "dist/$$name/" \
			-ldflags "-s -w -X baton.example/baton/internal/api.release=$$version" ./cmd/baton; \
		cp -R README.md README.zh-CN.md CHANGELOG.md docs "dist/$$name"; \
		find examples -type f ! -name '*.go' | tar -cf - -T - | tar -xf - -C "dist/$$name"; \
		(cd dist; if [ $$os = windows ]; then zip -qr "$$name.zip" "$$name"; else tar -czf "$$name.tar.gz" "$$name"; fi; rm -r "$$name"); \
	done
	cd dist && shasum -a 256 baton-* >SHA256SUMS
