# The image that config/manager names is the one place that holds the version.
DEFAULT_IMG := $(shell sed -n 's/^ *image: //p' config/manager/deployment.yaml)
VERSION ?= $(lastword $(subst :, ,$(DEFAULT_IMG)))
IMG ?= $(DEFAULT_IMG)
BUNDLE_IMG ?= sluice-bundle:$(VERSION)
ARCH ?= $(shell go env GOARCH)

generate: bundle reference

.PHONY: installer
installer: ## Write dist/install.yaml, for the image IMG
	mkdir -p dist
	go run ./hack/installer -image '$(IMG)' > dist/install.yaml

# Without grpcnotrace, gRPC's debug page brings in html/template. That calls methods by name, so the linker keeps
# every method of the clouds' SDKs, which then take up the manager's memory.
.PHONY: image-binary
image-binary: ## Build dist/linux-ARCH/sluice, the program in the image
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -tags grpcnotrace -ldflags='-s -w' -o dist/linux-$(ARCH)/sluice .

.PHONY: image
image: image-binary ## Write dist/sluice-ARCH.tar, the image IMG, with no container engine
	go run ./hack/image -binary dist/linux-$(ARCH)/sluice -tag '$(IMG)' -output dist/sluice-$(ARCH).tar

.PHONY: bundle
bundle: ## Rewrite bundle/, the OLM bundle, for IMG, BUNDLE_IMG and VERSION
	go run ./hack/bundle -version '$(VERSION)' -image '$(IMG)' -bundle-image '$(BUNDLE_IMG)'

.PHONY: reference
reference: ## Rewrite docs/reference.md from the CRDs
	go run ./hack/reference > docs/reference.md

test: $(TOOLS)/promtool

# Debian and Ubuntu have it in seconds, with no need for root. Building it needs only Go, but takes minutes.
$(TOOLS)/promtool:
	mkdir -p $(@D)
	package=$$(apt-cache search --names-only '^prom(tool|etheus)$$' 2>/dev/null | cut -d' ' -f1 | sort | tail -1 || true); \
	if [ -n "$$package" ]; then \
		(cd $(@D) && apt-get download "$$package" && dpkg-deb --fsys-tarfile "$$package"_*.deb | tar -x --touch --strip-components=3 ./usr/bin/promtool && rm "$$package"_*.deb); \
	else \
		go build -C hack/tools/promtool -o $(abspath $@) tool; \
	fi
