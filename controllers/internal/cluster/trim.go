package cluster

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Trim drops, in place, the fields that Sluice never reads. A trimmed object must be patched, never updated.
func Trim(object Object) {
	object.SetManagedFields(nil)
	switch o := object.(type) {
	case *corev1.Pod:
		trimPod(o)
	case *corev1.Node:
		trimNode(o)
	case *appsv1.Deployment:
		o.Labels = nil
		o.Spec.Selector, o.Spec.Template, o.Status = nil, corev1.PodTemplateSpec{}, appsv1.DeploymentStatus{}
	case *appsv1.ReplicaSet:
		o.Labels = nil
		o.Spec.Template, o.Status = corev1.PodTemplateSpec{}, appsv1.ReplicaSetStatus{Conditions: o.Status.Conditions}
	case *appsv1.StatefulSet:
		o.Labels = nil
		o.Spec, o.Status = appsv1.StatefulSetSpec{Replicas: o.Spec.Replicas, Selector: o.Spec.Selector}, appsv1.StatefulSetStatus{}
	case *corev1.Service:
		o.Labels = nil
		o.Spec, o.Status = corev1.ServiceSpec{Selector: o.Spec.Selector}, corev1.ServiceStatus{}
	case *corev1.PersistentVolume:
		if csi := o.Spec.CSI; csi != nil {
			o.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csi.Driver, VolumeHandle: csi.VolumeHandle}
		}
	case *storagev1.VolumeAttachment:
		o.Status.AttachmentMetadata = nil
	case *corev1.Namespace, *corev1.PersistentVolumeClaim, *policyv1.PodDisruptionBudget:
	default:
		return
	}
	maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool { return !annotationRead(key) })
	if len(object.GetAnnotations()) == 0 {
		object.SetAnnotations(nil)
	}
}

func annotationRead(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	switch domain {
	case "sluice.dev", "cluster-autoscaler.kubernetes.io", "descheduler.alpha.kubernetes.io", "cluster.x-k8s.io",
		"pv.kubernetes.io", "volume.kubernetes.io":
		return true
	}
	return key == corev1.MirrorPodAnnotationKey || key == v1alpha1.DoNotDisruptAnnotation ||
		strings.HasPrefix(key, v1alpha1.DelayDeletionPrefix)
}

func trimNode(node *corev1.Node) {
	var conditions []corev1.NodeCondition
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady || c.Type == v1alpha1.NodeDrainInProgress || c.Type == v1alpha1.NodeDrained {
			c.LastHeartbeatTime = metav1.Time{}
			conditions = append(conditions, c)
		}
	}
	node.Spec = corev1.NodeSpec{ProviderID: node.Spec.ProviderID, Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints}
	node.Status = corev1.NodeStatus{
		Allocatable: node.Status.Allocatable, Conditions: conditions, DeclaredFeatures: node.Status.DeclaredFeatures,
	}
}

func trimPod(pod *corev1.Pod) {
	spec, status := &pod.Spec, &pod.Status
	pod.GenerateName = ""
	pod.Spec = corev1.PodSpec{
		NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, SchedulerName: spec.SchedulerName,
		SchedulingGates: spec.SchedulingGates, SchedulingGroup: spec.SchedulingGroup, ResourceClaims: spec.ResourceClaims,
		Priority: spec.Priority, Overhead: spec.Overhead, Resources: spec.Resources, HostNetwork: spec.HostNetwork,
		HostUsers: spec.HostUsers, TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		InitContainers: trimContainers(spec.InitContainers),
		Containers:     trimContainers(spec.Containers),
		Volumes:        trimVolumes(spec.Volumes),
	}
	// Only a protection that lasts for a while counts from the start.
	if _, protected := pod.Annotations[v1alpha1.DoNotDisruptAnnotation]; !protected {
		status.StartTime = nil
	}
	pod.Status = corev1.PodStatus{
		Phase: status.Phase, StartTime: status.StartTime, NominatedNodeName: status.NominatedNodeName,
		Conditions: those(status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady || c.Type == corev1.PodResizePending ||
				c.Type == corev1.PodScheduled && c.Status != corev1.ConditionTrue
		}),
		InitContainerStatuses: trimStatuses(status.InitContainerStatuses, spec.InitContainers),
		ContainerStatuses:     trimStatuses(status.ContainerStatuses, spec.Containers),
	}
}

// trimContainers writes to a copy, since the pod may share its containers with others.
func trimContainers(containers []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i, c := range containers {
		containers[i] = corev1.Container{
			Name: c.Name, RestartPolicy: c.RestartPolicy,
			// These two say which kubelet features the pod needs.
			RestartPolicyRules: c.RestartPolicyRules,
			VolumeMounts:       those(c.VolumeMounts, func(m corev1.VolumeMount) bool { return len(m.BindMountOptions) > 0 }),
			Resources:          corev1.ResourceRequirements{Requests: c.Resources.Requests},
			Ports:              those(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }),
		}
	}
	return containers
}

// trimStatuses keeps why a container waits, and what it holds while a resize is under way.
func trimStatuses(statuses []corev1.ContainerStatus, containers []corev1.Container) []corev1.ContainerStatus {
	var kept []corev1.ContainerStatus
	for _, s := range statuses {
		resizing := s.Resources != nil && slices.ContainsFunc(containers, func(c corev1.Container) bool {
			return c.Name == s.Name && (!c.Resources.Requests.Cpu().Equal(*s.Resources.Requests.Cpu()) ||
				!c.Resources.Requests.Memory().Equal(*s.Resources.Requests.Memory()))
		})
		short := corev1.ContainerStatus{Name: s.Name}
		if resizing {
			short.Resources, short.AllocatedResources = s.Resources, s.AllocatedResources
		}
		if s.State.Waiting != nil {
			short.State.Waiting = &corev1.ContainerStateWaiting{Reason: s.State.Waiting.Reason}
		}
		if resizing || s.State.Waiting != nil {
			kept = append(kept, short)
		}
	}
	return kept
}

// trimVolumes drops the volumes that hold no data and tie the pod to no place.
func trimVolumes(volumes []corev1.Volume) []corev1.Volume {
	return those(volumes, func(v corev1.Volume) bool {
		return v.Projected == nil && v.Secret == nil && v.ConfigMap == nil && v.DownwardAPI == nil && v.Image == nil &&
			(v.EmptyDir == nil || v.EmptyDir.Medium == corev1.StorageMediumDefault)
	})
}

// those returns the items to keep in a new slice, which does not hold on to the memory of the others.
func those[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
