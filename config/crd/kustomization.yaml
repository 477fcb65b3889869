apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/sluice.dev_machinerecords.yaml
- bases/sluice.dev_nodedrains.yaml
- bases/sluice.dev_remedypolicies.yaml
- bases/sluice.dev_scaledownpolicies.yaml
