# Installs Sluice. Keep your NodeDrains and policies in another Application, or in later waves than this one.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: sluice
  namespace: argocd
  annotations:
    # In an app of apps the manager is then pruned after the drains, whose finalizers wait for it.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  project: default
  source:
    repoURL: https://github.com/sluice-operator/sluice
    targetRevision: main
    path: config/default
    kustomize:
      images:
      - sluice=my-team/sluice:0.1.0 # Where you pushed the image.
  destination:
    name: in-cluster
    namespace: sluice-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
