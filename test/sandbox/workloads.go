package sandbox

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AppLabel carries a workload's name on its pods. Budget and Service select on it.
const AppLabel = "app"

// Workload builds a T that runs pods: by default one, in the default namespace, that requests 100m and 128Mi.
type Workload[T client.Object] struct {
	meta     metav1.ObjectMeta
	template corev1.PodTemplateSpec
	replicas *int32
	nodes    []string
	edits    []func(T)
	build    func(*Workload[T]) T
}

func workload[T client.Object](name string, build func(*Workload[T]) T) *Workload[T] {
	return (&Workload[T]{meta: meta(name), template: podTemplate(name), build: build}).Requests("100m", "128Mi")
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault}
}

func podTemplate(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{AppLabel: app}, Annotations: map[string]string{}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app"}}},
	}
}

func appSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: app}}
}

// Deployment builds one with the default rolling update.
func Deployment(name string) *Workload[*appsv1.Deployment] {
	return workload(name, func(w *Workload[*appsv1.Deployment]) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: w.meta, Spec: appsv1.DeploymentSpec{
			Replicas: w.count(), Selector: appSelector(name), Template: w.placedTemplate(),
		}}
	})
}

// StatefulSet builds one whose pods start in parallel.
func StatefulSet(name string) *Workload[*appsv1.StatefulSet] {
	return workload(name, func(w *Workload[*appsv1.StatefulSet]) *appsv1.StatefulSet {
		return &appsv1.StatefulSet{ObjectMeta: w.meta, Spec: appsv1.StatefulSetSpec{
			Replicas: w.count(), Selector: appSelector(name), Template: w.placedTemplate(),
			ServiceName: name, PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	})
}

// DaemonSet builds one. NodeSelector narrows it; On and Replicas do not apply.
func DaemonSet(name string) *Workload[*appsv1.DaemonSet] {
	return workload(name, func(w *Workload[*appsv1.DaemonSet]) *appsv1.DaemonSet {
		return &appsv1.DaemonSet{ObjectMeta: w.meta, Spec: appsv1.DaemonSetSpec{Selector: appSelector(name), Template: *w.template.DeepCopy()}}
	})
}

// Job builds one whose pods run until Kubelets.Finish.
func Job(name string) *Workload[*batchv1.Job] {
	return workload(name, func(w *Workload[*batchv1.Job]) *batchv1.Job {
		template := w.placedTemplate()
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		return &batchv1.Job{ObjectMeta: w.meta, Spec: batchv1.JobSpec{Parallelism: w.count(), Completions: w.count(), Template: template}}
	})
}

// Pod builds a pod that no controller owns.
func Pod(name string) *Workload[*corev1.Pod] {
	return workload(name, func(w *Workload[*corev1.Pod]) *corev1.Pod {
		template := w.template.DeepCopy()
		template.Name, template.Namespace = name, w.meta.Namespace
		if len(w.nodes) > 0 {
			template.Spec.NodeName = w.nodes[0]
		}
		return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	})
}

func (w *Workload[T]) count() *int32 {
	if w.replicas != nil {
		return new(*w.replicas)
	}
	return new(int32(max(1, len(w.nodes))))
}

func (w *Workload[T]) placedTemplate() corev1.PodTemplateSpec {
	template := *w.template.DeepCopy()
	if len(w.nodes) > 0 {
		nodes := make([]string, *w.count())
		for i := range nodes {
			nodes[i] = w.nodes[i%len(w.nodes)]
		}
		template.Labels[placedLabel] = rand.String(10)
		template.Annotations[FirstNodesAnnotation] = strings.Join(nodes, ",")
	}
	return template
}

// Obj returns the object.
func (w *Workload[T]) Obj() T {
	object := w.build(w)
	for _, edit := range w.edits {
		edit(object)
	}
	return object
}

// Edit changes the finished object, for what has no method of its own.
func (w *Workload[T]) Edit(edit func(T)) *Workload[T] {
	w.edits = append(w.edits, edit)
	return w
}

// Spec changes the pods' spec, for what has no method of its own.
func (w *Workload[T]) Spec(edit func(*corev1.PodSpec)) *Workload[T] {
	edit(&w.template.Spec)
	return w
}

// In sets the namespace.
func (w *Workload[T]) In(namespace string) *Workload[T] {
	w.meta.Namespace = namespace
	return w
}

// Replicas sets the number of pods.
func (w *Workload[T]) Replicas(n int) *Workload[T] {
	w.replicas = new(int32(n))
	return w
}

// On puts the first pods on these nodes in turn, whether or not they fit, and one on each unless Replicas
// says otherwise. The scheduler places their replacements.
func (w *Workload[T]) On(nodes ...string) *Workload[T] {
	w.nodes = nodes
	return w
}

// Label labels the pods.
func (w *Workload[T]) Label(key, value string) *Workload[T] {
	w.template.Labels[key] = value
	return w
}

// Annotate annotates the pods.
func (w *Workload[T]) Annotate(key, value string) *Workload[T] {
	w.template.Annotations[key] = value
	return w
}

// Requests sets what each pod asks for.
func (w *Workload[T]) Requests(cpu, memory string) *Workload[T] {
	w.template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
	}
	return w
}

// Limit sets a limit, which is how a pod asks for an extended resource such as a GPU.
func (w *Workload[T]) Limit(name corev1.ResourceName, quantity string) *Workload[T] {
	resources := &w.template.Spec.Containers[0].Resources
	if resources.Limits == nil {
		resources.Limits = corev1.ResourceList{}
	}
	resources.Limits[name] = resource.MustParse(quantity)
	return w
}

// StartDelay sets how long the pods take to be ready.
func (w *Workload[T]) StartDelay(d time.Duration) *Workload[T] {
	return w.Annotate(StartDelayAnnotation, d.String())
}

// StopDelay sets how long the pods take to stop.
func (w *Workload[T]) StopDelay(d time.Duration) *Workload[T] {
	return w.Annotate(StopDelayAnnotation, d.String())
}

// NeverReady makes the pods run unready.
func (w *Workload[T]) NeverReady() *Workload[T] { return w.Annotate(StartDelayAnnotation, Never) }

// NeverStop makes the pods stay once deleted.
func (w *Workload[T]) NeverStop() *Workload[T] { return w.Annotate(StopDelayAnnotation, Never) }

// GracePeriod sets the pods' termination grace period.
func (w *Workload[T]) GracePeriod(seconds int64) *Workload[T] {
	w.template.Spec.TerminationGracePeriodSeconds = &seconds
	return w
}

// PriorityClass names the pods' class.
func (w *Workload[T]) PriorityClass(name string) *Workload[T] {
	w.template.Spec.PriorityClassName = name
	return w
}

// NodeSelector keeps the pods to nodes with a label.
func (w *Workload[T]) NodeSelector(key, value string) *Workload[T] {
	w.template.Spec.NodeSelector = labels.Merge(w.template.Spec.NodeSelector, labels.Set{key: value})
	return w
}

// Tolerate tolerates the taints with a key, or every taint if the key is empty.
func (w *Workload[T]) Tolerate(key string) *Workload[T] {
	w.template.Spec.Tolerations = append(w.template.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	return w
}

// AntiAffinity allows one of the workload's pods in each domain.
func (w *Workload[T]) AntiAffinity(topologyKey string) *Workload[T] {
	w.template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: topologyKey, LabelSelector: appSelector(w.meta.Name)}},
	}}
	return w
}

// Spread adds a hard topology spread constraint with a skew of one.
func (w *Workload[T]) Spread(topologyKey string) *Workload[T] {
	w.template.Spec.TopologySpreadConstraints = append(w.template.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
		MaxSkew: 1, TopologyKey: topologyKey, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: appSelector(w.meta.Name),
	})
	return w
}

// HostPort takes a port of the node.
func (w *Workload[T]) HostPort(port int32) *Workload[T] {
	container := &w.template.Spec.Containers[0]
	container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: port, HostPort: port})
	return w
}

// Volume adds a volume.
func (w *Workload[T]) Volume(name string, source corev1.VolumeSource) *Workload[T] {
	w.template.Spec.Volumes = append(w.template.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	return w
}

// EmptyDir adds a scratch volume on the node's disk.
func (w *Workload[T]) EmptyDir(name string) *Workload[T] {
	return w.Volume(name, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
}

// Claim adds a volume from a PersistentVolumeClaim.
func (w *Workload[T]) Claim(name string) *Workload[T] {
	return w.Volume(name, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}
