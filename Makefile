# `make help` lists the targets. Those for the sandbox and for releases are in hack/make.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.DEFAULT_GOAL := build

TOOLS := bin/tools

.PHONY: build
build: ## Build bin/sluice
	go build -o bin/sluice .

.PHONY: generate
generate: manifests ## Rewrite every generated file

.PHONY: manifests
manifests: $(TOOLS)/controller-gen ## Rewrite the deep copies, the CRDs and the manager's RBAC
	$< object paths=./api/...
	$< crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	$< rbac:roleName=sluice-manager paths=./controllers/... output:rbac:dir=config/rbac

.PHONY: lint
lint: $(TOOLS)/golangci-lint ## Run go vet and golangci-lint
	go vet ./...
	$< run

.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 14

# Each of these is the one tool of the module that pins it.
$(addprefix $(TOOLS)/,controller-gen etcd golangci-lint): $(TOOLS)/%: hack/tools/%/go.mod
	go build -C hack/tools/$* -o $(abspath $@) tool

include $(wildcard hack/make/*.mk)
