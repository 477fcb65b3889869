apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sluice-system
labels:
- pairs:
    app.kubernetes.io/name: sluice
resources:
- namespace.yaml
- ../crd
- ../rbac
- ../manager
