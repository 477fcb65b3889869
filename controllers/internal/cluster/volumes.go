package cluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
)

// ClaimNames returns the PersistentVolumeClaims that a pod mounts, those of its ephemeral volumes included.
func ClaimNames(pod *corev1.Pod) []string {
	var names []string
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.PersistentVolumeClaim != nil:
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		case v.Ephemeral != nil:
			names = append(names, ephemeral.VolumeClaimName(pod, v))
		}
	}
	return names
}

// LocalVolumes returns, by name, the bound PersistentVolumes whose data lives on this node's machine. The claim of
// an ephemeral volume dies with its pod, so it does not count.
func (v *View) LocalVolumes(node *corev1.Node) []*corev1.PersistentVolume {
	found := indexed[*corev1.PersistentVolume](v, byPinnedHost, anyHost)
	for key, value := range node.Labels {
		found = append(found, indexed[*corev1.PersistentVolume](v, byPinnedHost, key+"="+value)...)
	}
	found = slices.DeleteFunc(found, func(pv *corev1.PersistentVolume) bool {
		return volume.CheckNodeAffinity(pv, node.Labels) != nil || v.ephemeral(pv)
	})
	found = append(found, indexed[*corev1.PersistentVolume](v, byPinnedHost, node.Name)...)
	slices.SortFunc(found, func(a, b *corev1.PersistentVolume) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(found)
}

func (v *View) ephemeral(pv *corev1.PersistentVolume) bool {
	claim := Get[*corev1.PersistentVolumeClaim](v, pv.Spec.ClaimRef.Namespace, pv.Spec.ClaimRef.Name)
	if claim == nil || len(claim.OwnerReferences) != 1 || claim.OwnerReferences[0].Kind != "Pod" {
		return false
	}
	pod := Get[*corev1.Pod](v, claim.Namespace, claim.OwnerReferences[0].Name)
	return pod != nil && slices.ContainsFunc(pod.Spec.Volumes, func(vol corev1.Volume) bool {
		return vol.Ephemeral != nil && ephemeral.VolumeClaimName(pod, &vol) == claim.Name
	})
}

// anyHost files a local volume whose affinity names no label value.
const anyHost = "*"

// pinKeys files a bound volume under each "label=value", or node name, that ties it to a machine. Drivers name the
// label as they please, so a label is taken to name a machine unless it is known to name something wider.
func pinKeys(pv *corev1.PersistentVolume) []string {
	affinity := pv.Spec.NodeAffinity
	if pv.Spec.ClaimRef == nil || pv.Status.Phase == corev1.VolumeReleased || affinity == nil || affinity.Required == nil {
		return nil
	}
	onDisk := pv.Spec.Local != nil || pv.Spec.HostPath != nil
	var keys []string
	for _, term := range affinity.Required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn {
				keys = append(keys, field.Values...)
			}
		}
		for _, e := range term.MatchExpressions {
			if e.Operator == corev1.NodeSelectorOpIn && (onDisk || namesMachine(e)) {
				for _, value := range e.Values {
					keys = append(keys, e.Key+"="+value)
				}
			}
		}
	}
	if onDisk && len(keys) == 0 {
		return []string{anyHost}
	}
	return keys
}

func namesMachine(e corev1.NodeSelectorRequirement) bool {
	name := strings.ToLower(e.Key[strings.LastIndex(e.Key, "/")+1:])
	wider := []string{"zone", "region", "location", "rack", "datacenter", "domain", "cluster", "pool", "type", "family"}
	return !slices.ContainsFunc(wider, func(word string) bool { return strings.Contains(name, word) }) &&
		!slices.Contains([]string{"os", "arch"}, name) &&
		!slices.ContainsFunc(e.Values, func(value string) bool { return value == "true" || value == "" })
}
