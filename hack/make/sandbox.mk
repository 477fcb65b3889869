# 1.34 comes from conda-forge in seconds. 1.37 is built from source, which needs only Go but takes minutes.
KUBERNETES ?= $(if $(shell command -v micromamba),1.34,1.37)
export SLUICE_KUBERNETES := $(KUBERNETES)

.PHONY: sandbox-tools
sandbox-tools: $(TOOLS)/etcd $(TOOLS)/kubernetes-$(KUBERNETES)/bin/kube-apiserver ## Fetch the control plane; KUBERNETES=1.34 or 1.37

$(TOOLS)/kubernetes-1.34/bin/kube-apiserver:
	micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --override-channels --channel conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3

# The programs learn their own version from the linker.
$(TOOLS)/kubernetes-1.37/bin/kube-apiserver:
	version=$$(go list -C hack/tools/kubernetes -m -f '{{.Version}}' k8s.io/kubernetes); \
	go build -C hack/tools/kubernetes -o $(abspath $(@D))/ \
		-ldflags "-s -w -X k8s.io/component-base/version.gitVersion=$$version" tool

# Specs mostly wait, so more processes than cores still pays. Each has a control plane of its own.
PROCS ?= 3
# These start programs that Go's test cache knows nothing of.
CLUSTER_SUITES := ./test/sandbox ./test/chaos

.PHONY: test
test: sandbox-tools ## Run every test
	go test $$(go list ./... | grep -vE '/test/(e2e|sandbox|chaos)$$')
	go test -count=1 $(CLUSTER_SUITES)
	go tool ginkgo --procs=$(PROCS) --timeout=30m $(ARGS) ./test/e2e

.PHONY: demo
demo: sandbox-tools ## Watch a NodeDrain empty and delete nodes of a local cluster
	@go run ./hack/demo

.PHONY: sandbox
sandbox: sandbox-tools ## Keep a local cluster with Sluice running, and print its KUBECONFIG
	@go run ./hack/sandbox

.PHONY: bench
bench: sandbox-tools ## Measure Sluice beside its rivals; ARGS=-help lists the flags
	@go run ./test/bench $(ARGS)

# A history waits for about two thirds of its time, so it takes this many sandboxes to keep two cores busy.
.PHONY: chaos
chaos: PROCS = 5
chaos: sandbox-tools ## Check the invariants over random histories of faults; ARGS='-histories=20 -seed=1'
	go tool ginkgo --procs=$(PROCS) --timeout=24h --label-filter=histories --silence-skips ./test/chaos -- -histories=200 $(ARGS)
