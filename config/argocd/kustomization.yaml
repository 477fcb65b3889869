# For a kustomization that installs Argo CD: list this folder under its `components`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: health.yaml
