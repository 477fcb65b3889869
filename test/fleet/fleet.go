// Package fleet generates seeded clusters for the tests and benchmarks of scale-down.
package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

const (
	// GPU is the extended resource of a mixed fleet.
	GPU corev1.ResourceName = "example.com/gpu"
	// ShapeLabel has the same value on nodes of one size and zone.
	ShapeLabel = "shape"
	zones      = 3
)

// Shape says what to generate.
type Shape struct {
	Nodes int
	// Load is the share of the nodes' CPU that the Deployments request.
	Load float64
	// Pods, if it is set, is how many there are. Their requests then shrink to keep the load.
	Pods int
	// Mixed has nodes of three sizes, some with GPUs, two DaemonSets, and pods with GPUs and zonal volumes.
	Mixed bool
}

// Fleet is a cluster with no pods yet.
type Fleet struct {
	Nodes       []*corev1.Node
	Deployments []*appsv1.Deployment
	DaemonSets  []*appsv1.DaemonSet
	// StatefulSets have one pod each, with a zonal volume. They say that they may be evicted.
	StatefulSets []*appsv1.StatefulSet
	Volumes      []client.Object
	Budgets      []*policyv1.PodDisruptionBudget
}

var (
	milliCPUs = []int64{100, 250, 500, 500, 1000, 2000, 100, 250}
	gibPerCPU = []int64{1, 2, 4, 8}
)

// meanMilliCPU is that of milliCPUs.
const meanMilliCPU = 587.5

func zone(i int) string { return fmt.Sprint("zone-", i%zones) }

// Generate returns Deployments of 2 to 12 replicas that ask for 0.1 to 2 CPUs, and 1 to 8 GiB for each CPU. Half
// have a budget, a tenth hostname anti-affinity, and a tenth hard zone spread. Nodes have 16 CPUs and 64 GiB.
func Generate(random *rand.Rand, shape Shape) *Fleet {
	f := &Fleet{}
	var capacity int64
	for i, name := range sandbox.Names("node", shape.Nodes) {
		cpus, gpus := 16, shape.Mixed && i%10 == 9
		if shape.Mixed && !gpus {
			cpus = []int{8, 16, 32}[random.IntN(3)]
		}
		node := sandbox.Node(name).Zone(zone(i)).Size(fmt.Sprint(cpus), fmt.Sprint(4*cpus, "Gi")).Label(ShapeLabel, fmt.Sprint(cpus, "-", zone(i)))
		if gpus {
			node.Resource(GPU, "4").Label(ShapeLabel, "gpu-"+zone(i))
		}
		f.Nodes, capacity = append(f.Nodes, node.Obj()), capacity+int64(cpus)*1000
	}
	if shape.Mixed {
		f.addMixed(random)
	}
	wanted, shrink := float64(capacity)*shape.Load, 1.0
	if shape.Pods > 0 {
		shrink = wanted / float64(shape.Pods) / meanMilliCPU
	}
	pods := len(f.DaemonSets)*len(f.Nodes) + len(f.StatefulSets)
	for requested := 0.0; shape.Pods == 0 && requested < wanted || pods < shape.Pods; {
		d := f.AddDeployment(random, shrink)
		pods += int(*d.Spec.Replicas)
		requested += float64(*d.Spec.Replicas) * float64(d.Spec.Template.Spec.Containers[0].Resources.Requests.Cpu().MilliValue())
	}
	return f
}

// Spare returns one more node for a fleet of one size. Each is in the zone after that of the last.
func Spare(i int) *corev1.Node {
	return sandbox.Node(fmt.Sprint("spare-", i)).Zone(zone(i)).Size("16", "64Gi").Obj()
}

// AddDeployment adds one more, with its budget if it has one. Its requests are multiplied by shrink.
func (f *Fleet) AddDeployment(random *rand.Rand, shrink float64) *appsv1.Deployment {
	name := fmt.Sprint("app-", len(f.Deployments))
	cpu := max(int64(float64(milliCPUs[random.IntN(len(milliCPUs))])*shrink), 1)
	mebibytes := cpu * gibPerCPU[random.IntN(len(gibPerCPU))] * 1024 / 1000
	replicas := 2 + random.IntN(11)
	w := sandbox.Deployment(name).Requests(fmt.Sprint(cpu, "m"), fmt.Sprint(mebibytes, "Mi"))
	switch random.IntN(10) {
	case 0:
		w.AntiAffinity(corev1.LabelHostname)
		replicas = min(replicas, max(len(f.Nodes)/3, 2))
	case 1:
		w.Spread(corev1.LabelTopologyZone)
	}
	if random.IntN(2) == 0 {
		f.Budgets = append(f.Budgets, sandbox.Budget(name).MaxUnavailable(1).Obj())
	}
	f.Deployments = append(f.Deployments, w.Replicas(replicas).Obj())
	return f.Deployments[len(f.Deployments)-1]
}

func (f *Fleet) addMixed(random *rand.Rand) {
	for _, name := range []string{"logs", "network"} {
		f.DaemonSets = append(f.DaemonSets, sandbox.DaemonSet(name).Requests("100m", "256Mi").Obj())
	}
	for _, name := range sandbox.Names("train", len(f.Nodes)/10*2/3) {
		d := sandbox.Deployment(name).Replicas(2).Requests("500m", "2Gi").Limit(GPU, "1").Obj()
		d.Spec.Template.Spec.Containers[0].Resources.Requests[GPU] = resource.MustParse("1")
		f.Deployments = append(f.Deployments, d)
	}
	for _, name := range sandbox.Names("store", len(f.Nodes)/3) {
		volume := sandbox.Volume(name).Zone(zone(random.IntN(zones)))
		f.Volumes = append(f.Volumes, volume.PV(), volume.PVC())
		f.StatefulSets = append(f.StatefulSets,
			sandbox.StatefulSet(name).Claim(name).Requests("500m", "2Gi").Annotate(v1alpha1.SafeToEvictAnnotation, "true").Obj())
	}
}

// Objects returns the fleet in an order in which it can be created. Pods that are tied to a place come first.
func (f *Fleet) Objects() []client.Object {
	objects := appendAll(nil, f.Nodes)
	objects = appendAll(append(objects, f.Volumes...), f.DaemonSets)
	return appendAll(appendAll(appendAll(objects, f.StatefulSets), f.Deployments), f.Budgets)
}

func appendAll[T client.Object](objects []client.Object, more []T) []client.Object {
	for _, object := range more {
		objects = append(objects, object)
	}
	return objects
}

// ReplicaSet returns the one that a Deployment's controller would make, but for the value of its hash.
func ReplicaSet(d *appsv1.Deployment) *appsv1.ReplicaSet {
	template := d.Spec.Template.DeepCopy()
	hash := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: "5d8f7c9b64"}
	template.Labels = labels.Merge(template.Labels, hash)
	return &appsv1.ReplicaSet{
		ObjectMeta: childOf(d, "Deployment", d.Name+"-5d8f7c9b64", template),
		Spec: appsv1.ReplicaSetSpec{
			Replicas: d.Spec.Replicas, Template: *template, Selector: &metav1.LabelSelector{MatchLabels: labels.Merge(d.Spec.Selector.MatchLabels, hash)},
		},
	}
}

// Pod returns a pod of a template, for an owner of a kind in the apps group.
func Pod(owner client.Object, kind, name string, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{ObjectMeta: childOf(owner, kind, name, template), Spec: template.Spec}
}

func childOf(owner client.Object, kind, name string, template *corev1.PodTemplateSpec) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: owner.GetNamespace(), Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))},
	}
}

// Identify gives an object that is never sent to an API server a UID.
func Identify[T client.Object](object T) T {
	if object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprintf("%T/%s/%s", object, object.GetNamespace(), object.GetName())))
	}
	return object
}

// Expand stands in for the controllers, for a cluster that exists only in memory. It returns the objects with UIDs,
// and with the ReplicaSets and budget statuses that they lead to, and their pods, ready. Only the pods of DaemonSets,
// and those of a workload built with On, have a node.
func Expand(objects ...client.Object) (all []client.Object, pods []*corev1.Pod) {
	var nodes []string
	replicas := map[string]int32{}
	add := func(owner client.Object, kind string, template *corev1.PodTemplateSpec, count int, on []string) {
		for i := range count {
			pod := Identify(Pod(owner, kind, fmt.Sprint(owner.GetName(), "-", i), template))
			if i < len(on) {
				pod.Spec.NodeName = on[i]
			}
			pods = append(pods, pod)
		}
		replicas[template.Labels[sandbox.AppLabel]] += int32(count)
	}
	for _, object := range objects {
		switch o := Identify(object).(type) {
		case *corev1.Pod:
			pods = append(pods, o)
			continue
		case *corev1.Node:
			nodes = append(nodes, o.Name)
		case *appsv1.Deployment:
			set := Identify(ReplicaSet(o))
			add(set, "ReplicaSet", &set.Spec.Template, int(*o.Spec.Replicas), firstNodes(&o.Spec.Template))
			all = append(all, set)
		case *appsv1.StatefulSet:
			add(o, "StatefulSet", &o.Spec.Template, int(*o.Spec.Replicas), firstNodes(&o.Spec.Template))
		case *appsv1.DaemonSet:
			add(o, "DaemonSet", &o.Spec.Template, len(nodes), nodes)
		case *policyv1.PodDisruptionBudget:
			Count(o, replicas[o.Spec.Selector.MatchLabels[sandbox.AppLabel]])
		}
		all = append(all, object)
	}
	for _, pod := range pods {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	}
	return all, pods
}

// Count gives a budget, whose limit is a number, the status that this many ready pods lead to.
func Count(budget *policyv1.PodDisruptionBudget, pods int32) {
	var needed int32
	if budget.Spec.MinAvailable != nil {
		needed = budget.Spec.MinAvailable.IntVal
	} else {
		needed = pods - budget.Spec.MaxUnavailable.IntVal
	}
	budget.Status = policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: budget.Generation, ExpectedPods: pods, CurrentHealthy: pods, DesiredHealthy: needed, DisruptionsAllowed: max(pods-needed, 0),
	}
}

func firstNodes(template *corev1.PodTemplateSpec) []string {
	if list := template.Annotations[sandbox.FirstNodesAnnotation]; list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

// Emptiest returns the n nodes with the fewest pods to move, and how many that is in all. Where nodes differ in
// size, those that remain may be too small for the load.
func Emptiest(nodes []*corev1.Node, pods []*corev1.Pod, n int) (names []string, moves int) {
	counts := map[string]int{}
	for _, pod := range pods {
		if !OfDaemonSet(pod) {
			counts[pod.Spec.NodeName]++
		}
	}
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	slices.SortStableFunc(names, func(a, b string) int { return counts[a] - counts[b] })
	for _, name := range names[:n] {
		moves += counts[name]
	}
	return names[:n], moves
}

// OfDaemonSet reports whether a DaemonSet owns a pod.
func OfDaemonSet(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// Policy returns a policy over all nodes that keeps nothing spare and waits for nothing.
func Policy(name string, action v1alpha1.Action) *v1alpha1.ScaleDownPolicy {
	const none = v1alpha1.Duration("0s")
	policy := &v1alpha1.ScaleDownPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ScaleDownPolicySpec{
		NodeSelector: v1alpha1.Selector{MatchExpressions: []v1alpha1.Requirement{{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpExists}}},
		MinNodes:     new(int32(1)), MinUntaintedNodes: new(int32(0)), MinNodesPerZone: new(int32(0)), ExcessNodesThreshold: new(0.0),
		UnneededFor: none, Cooldown: v1alpha1.Cooldown{AfterNodeAdded: none, AfterScaleDown: none, AfterFailure: none},
		MaxNodesPerRound: new(intstr.FromString("100%")), Drain: v1alpha1.ScaleDownDrain{Action: action},
	}}
	if action == v1alpha1.ActionDelete {
		policy.Spec.Drain.Deletion = &v1alpha1.ScaleDownDeletion{Provider: v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}}
	}
	return policy
}
