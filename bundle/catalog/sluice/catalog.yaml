defaultChannel: candidate
icon:
  base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjQzNmQiLz48cGF0aCBkPSJNMTggMTJ2MjZNNDYgMTJ2MjZNMTggMThoMjhNMTggMjdoMjgiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI1Ii8+PHBhdGggZD0iTTggNDhxNi03IDEyIDB0MTIgMHQxMiAwdDEyIDAiIGZpbGw9Im5vbmUiIHN0cm9rZT0iIzVjYzhmZiIgc3Ryb2tlLXdpZHRoPSI1Ii8+PC9zdmc+
  mediatype: image/svg+xml
name: sluice
schema: olm.package
---
entries:
- name: sluice.v0.1.0
name: candidate
package: sluice
schema: olm.channel
---
image: sluice-bundle:0.1.0
name: sluice.v0.1.0
package: sluice
properties:
- type: olm.package
  value:
    packageName: sluice
    version: 0.1.0
- type: olm.gvk
  value:
    group: sluice.dev
    kind: MachineRecord
    version: v1alpha1
- type: olm.gvk
  value:
    group: sluice.dev
    kind: NodeDrain
    version: v1alpha1
- type: olm.gvk
  value:
    group: sluice.dev
    kind: RemedyPolicy
    version: v1alpha1
- type: olm.gvk
  value:
    group: sluice.dev
    kind: ScaleDownPolicy
    version: v1alpha1
relatedImages:
- image: sluice-bundle:0.1.0
  name: bundle
- image: sluice:0.1.0
  name: manager
schema: olm.bundle
