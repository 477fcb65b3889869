package sandbox

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NodeBuilder builds a Node.
type NodeBuilder struct{ node corev1.Node }

// Node builds a ready node with 16 CPUs, 64 GiB and room for 110 pods.
func Node(name string) *NodeBuilder {
	b := &NodeBuilder{node: corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
		Status:     corev1.NodeStatus{Capacity: corev1.ResourceList{}, Allocatable: corev1.ResourceList{}},
	}}
	return b.Size("16", "64Gi").Resource(corev1.ResourcePods, "110").Ready(corev1.ConditionTrue, time.Now())
}

// Nodes returns a default node for each name.
func Nodes(names ...string) []client.Object {
	var nodes []client.Object
	for _, name := range names {
		nodes = append(nodes, Node(name).Obj())
	}
	return nodes
}

// Obj returns the node.
func (b *NodeBuilder) Obj() *corev1.Node { return b.node.DeepCopy() }

// Size sets the node's CPU and memory.
func (b *NodeBuilder) Size(cpu, memory string) *NodeBuilder {
	return b.Resource(corev1.ResourceCPU, cpu).Resource(corev1.ResourceMemory, memory)
}

// Resource sets how much of something the node has.
func (b *NodeBuilder) Resource(name corev1.ResourceName, quantity string) *NodeBuilder {
	b.node.Status.Capacity[name] = resource.MustParse(quantity)
	b.node.Status.Allocatable[name] = resource.MustParse(quantity)
	return b
}

// Ready sets the node's Ready condition, and when it last changed.
func (b *NodeBuilder) Ready(status corev1.ConditionStatus, since time.Time) *NodeBuilder {
	setNodeReady(&b.node, status, since)
	return b
}

// Label labels the node.
func (b *NodeBuilder) Label(key, value string) *NodeBuilder {
	b.node.Labels[key] = value
	return b
}

// Zone puts the node in a zone.
func (b *NodeBuilder) Zone(zone string) *NodeBuilder { return b.Label(corev1.LabelTopologyZone, zone) }

// Annotate annotates the node.
func (b *NodeBuilder) Annotate(key, value string) *NodeBuilder {
	metav1.SetMetaDataAnnotation(&b.node.ObjectMeta, key, value)
	return b
}

// Taint taints the node.
func (b *NodeBuilder) Taint(key string, effect corev1.TaintEffect) *NodeBuilder {
	b.node.Spec.Taints = append(b.node.Spec.Taints, corev1.Taint{Key: key, Effect: effect})
	return b
}

// Cordoned makes the node unschedulable.
func (b *NodeBuilder) Cordoned() *NodeBuilder {
	b.node.Spec.Unschedulable = true
	return b
}

// ProviderID names the node's machine.
func (b *NodeBuilder) ProviderID(id string) *NodeBuilder {
	b.node.Spec.ProviderID = id
	return b
}

// BudgetBuilder builds a PodDisruptionBudget.
type BudgetBuilder struct{ budget policyv1.PodDisruptionBudget }

// Budget builds a budget for the workload of the same name.
func Budget(app string) *BudgetBuilder {
	return &BudgetBuilder{policyv1.PodDisruptionBudget{ObjectMeta: meta(app), Spec: policyv1.PodDisruptionBudgetSpec{Selector: appSelector(app)}}}
}

// Obj returns the budget.
func (b *BudgetBuilder) Obj() *policyv1.PodDisruptionBudget { return b.budget.DeepCopy() }

// In sets the namespace.
func (b *BudgetBuilder) In(namespace string) *BudgetBuilder {
	b.budget.Namespace = namespace
	return b
}

// Selects makes the budget cover the pods with this label instead.
func (b *BudgetBuilder) Selects(key, value string) *BudgetBuilder {
	b.budget.Spec.Selector.MatchLabels = map[string]string{key: value}
	return b
}

// MinAvailable sets a number of pods.
func (b *BudgetBuilder) MinAvailable(n int) *BudgetBuilder {
	b.budget.Spec.MinAvailable = new(intstr.FromInt(n))
	return b
}

// MaxUnavailable sets a number of pods.
func (b *BudgetBuilder) MaxUnavailable(n int) *BudgetBuilder {
	b.budget.Spec.MaxUnavailable = new(intstr.FromInt(n))
	return b
}

// MinAvailablePercent sets a share of the pods, such as "50%".
func (b *BudgetBuilder) MinAvailablePercent(share string) *BudgetBuilder {
	b.budget.Spec.MinAvailable = new(intstr.FromString(share))
	return b
}

// Service returns a Service for the workload of the same name, in the default namespace.
func Service(app string) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta(app), Spec: corev1.ServiceSpec{
		Selector: appSelector(app).MatchLabels, Ports: []corev1.ServicePort{{Port: 80}},
	}}
}

// PriorityClass returns a class that never preempts.
func PriorityClass(name string, value int32) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value, PreemptionPolicy: new(corev1.PreemptNever)}
}

// VolumeDriver is the CSI driver that volumes name. Nothing runs it.
const VolumeDriver = "disk.sandbox.sluice.dev"

// VolumeBuilder builds a PersistentVolume and the claim, of the same name, that binds to it.
type VolumeBuilder struct{ volume corev1.PersistentVolume }

// Volume builds a single-writer network disk, claimed in the default namespace.
func Volume(name string) *VolumeBuilder {
	return &VolumeBuilder{corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
		AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		ClaimRef:               &corev1.ObjectReference{Namespace: metav1.NamespaceDefault, Name: name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: VolumeDriver, VolumeHandle: name}},
	}}}
}

// In sets the claim's namespace.
func (b *VolumeBuilder) In(namespace string) *VolumeBuilder {
	b.volume.Spec.ClaimRef.Namespace = namespace
	return b
}

// Access sets the access mode.
func (b *VolumeBuilder) Access(mode corev1.PersistentVolumeAccessMode) *VolumeBuilder {
	b.volume.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{mode}
	return b
}

// Zone keeps the volume in a zone.
func (b *VolumeBuilder) Zone(zone string) *VolumeBuilder {
	return b.pin(corev1.LabelTopologyZone, zone)
}

// LocalTo makes the volume a disk of one node.
func (b *VolumeBuilder) LocalTo(node string) *VolumeBuilder {
	b.volume.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/" + b.volume.Name}}
	return b.pin(corev1.LabelHostname, node)
}

func (b *VolumeBuilder) pin(key, value string) *VolumeBuilder {
	b.volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}},
	}}}}
	return b
}

// PV returns the volume.
func (b *VolumeBuilder) PV() *corev1.PersistentVolume { return b.volume.DeepCopy() }

// PVC returns the claim.
func (b *VolumeBuilder) PVC() *corev1.PersistentVolumeClaim {
	spec := b.PV().Spec
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: spec.ClaimRef.Namespace, Name: spec.ClaimRef.Name},
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: b.volume.Name, AccessModes: spec.AccessModes, Resources: corev1.VolumeResourceRequirements{Requests: spec.Capacity},
		},
	}
}

// Attachment returns the record of the volume being attached to a node. Deleting it is the detach.
func (b *VolumeBuilder) Attachment(node string) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: b.volume.Name + "-" + node},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: VolumeDriver, NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new(b.volume.Name)},
		},
	}
}

// Names returns prefix-0 to prefix-(n-1).
func Names(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + "-" + strconv.Itoa(i)
	}
	return names
}
