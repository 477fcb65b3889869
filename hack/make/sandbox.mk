# 1.34 comes from conda-forge in seconds. 1.37 is built from source, which needs only Go but takes minutes.
KUBERNETES ?= $(if $(shell command -v micromamba),1.34,1.37)
export SLUICE_KUBERNETES := $(KUBERNETES)

.PHONY: sandbox-tools
sandbox-tools: $(TOOLS)/etcd $(TOOLS)/kubernetes-$(KUBERNETES)/bin/kube-apiserver ## Fetch the control plane; KUBERNETES=1.34 or 1.37

$(TOOLS)/kubernetes-1.34/bin/kube-apiserver:
	micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --override-channels --channel conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3

# Unless they are told their version when linked, the programs refuse to start.
$(TOOLS)/kubernetes-1.37/bin/kube-apiserver:
	version=$$(go list -C hack/tools/kubernetes -m -f '{{.Version}}' k8s.io/kubernetes); \
	go build -C hack/tools/kubernetes -o $(abspath $(@D))/ \
		-ldflags "-s -w -X k8s.io/component-base/version.gitVersion=$$version" tool
