package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Resources is an amount of each thing that a node has to give.
type Resources struct {
	// CPU is in thousandths of a core, and Memory in bytes.
	CPU, Memory, Pods int64
	// Other has ephemeral storage, huge pages and extended resources.
	Other map[corev1.ResourceName]int64
}

// Add adds an amount to r.
func (r *Resources) Add(amount Resources) { r.add(amount, 1) }

// Sub takes an amount from r.
func (r *Resources) Sub(amount Resources) { r.add(amount, -1) }

func (r *Resources) add(amount Resources, times int64) {
	r.CPU += times * amount.CPU
	r.Memory += times * amount.Memory
	r.Pods += times * amount.Pods
	if len(amount.Other) == 0 {
		return
	}
	if r.Other == nil {
		r.Other = map[corev1.ResourceName]int64{}
	}
	for name, value := range amount.Other {
		r.Other[name] += times * value
	}
}

func resourcesOf(list corev1.ResourceList) Resources {
	var r Resources
	for name, quantity := range list {
		switch {
		case name == corev1.ResourceCPU:
			r.CPU = quantity.MilliValue()
		case name == corev1.ResourceMemory:
			r.Memory = quantity.Value()
		case name == corev1.ResourcePods:
			r.Pods = quantity.Value()
		case !quantity.IsZero():
			if r.Other == nil {
				r.Other = map[corev1.ResourceName]int64{}
			}
			r.Other[name] = quantity.Value()
		}
	}
	return r
}

// demand is what a pod takes on whichever node it runs.
type demand struct {
	Resources
	scoredCPU, scoredMemory int64
	// others are the keys of Other, sorted so that a refusal always names the same one.
	others []corev1.ResourceName
	ports  []hostPort
}

// exceeds names the first resource of which too little is left. A pod is never short of what it does not ask for.
func (d *demand) exceeds(requested, allocatable Resources) refusal {
	switch {
	case d.CPU > 0 && d.CPU > allocatable.CPU-requested.CPU:
		return tooLittleCPU
	case d.Memory > 0 && d.Memory > allocatable.Memory-requested.Memory:
		return tooLittleMemory
	case requested.Pods >= allocatable.Pods:
		return tooManyPods
	}
	for i, name := range d.others {
		if d.Other[name] > allocatable.Other[name]-requested.Other[name] {
			return tooLittleOther + refusal(i)
		}
	}
	return admitted
}

// demands remembers by address: the manager's cache lets the pods of one template share their containers.
type demands map[demandKey]*demand

type demandKey struct {
	containers, initContainers *corev1.Container
	podLevel                   *corev1.ResourceRequirements
}

func (known demands) of(pod *corev1.Pod) *demand {
	resizing := func(s corev1.ContainerStatus) bool { return s.Resources != nil }
	if pod.Spec.Overhead != nil || slices.ContainsFunc(pod.Status.ContainerStatuses, resizing) ||
		slices.ContainsFunc(pod.Status.InitContainerStatuses, resizing) {
		return demandOf(pod)
	}
	key := demandKey{first(pod.Spec.Containers), first(pod.Spec.InitContainers), pod.Spec.Resources}
	d := known[key]
	if d == nil {
		d = demandOf(pod)
		known[key] = d
	}
	return d
}

func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

// nominalRequests is what the scheduler's scoring charges a container that requests nothing.
var nominalRequests = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("200Mi"),
}

func demandOf(pod *corev1.Pod) *demand {
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true}
	d := &demand{Resources: resourcesOf(resourcehelper.PodRequests(pod, options)), ports: hostPorts(pod)}
	d.Pods, d.scoredCPU, d.scoredMemory = 1, d.CPU, d.Memory
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Resources.Requests.Cpu().IsZero() || c.Resources.Requests.Memory().IsZero()
	}) {
		options.NonMissingContainerRequests = nominalRequests
		scored := resourcesOf(resourcehelper.PodRequests(pod, options))
		d.scoredCPU, d.scoredMemory = scored.CPU, scored.Memory
	}
	for name := range d.Other {
		d.others = append(d.others, name)
	}
	slices.Sort(d.others)
	return d
}

// hostPort is a port of a node. An empty ip stands for all its addresses.
type hostPort struct {
	ip       string
	protocol corev1.Protocol
	port     int32
}

func hostPorts(pod *corev1.Pod) []hostPort {
	var ports []hostPort
	add := func(c *corev1.Container) {
		for _, p := range c.Ports {
			port := hostPort{ip: p.HostIP, protocol: p.Protocol, port: p.HostPort}
			if port.ip == "0.0.0.0" {
				port.ip = ""
			}
			if port.protocol == "" {
				port.protocol = corev1.ProtocolTCP
			}
			if port.port > 0 {
				ports = append(ports, port)
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		// Only a sidecar still listens once the pod runs.
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	return ports
}

func (n *node) portTaken(wanted []hostPort) bool {
	for _, w := range wanted {
		for used := range n.ports {
			if used.port == w.port && used.protocol == w.protocol && (used.ip == w.ip || used.ip == "" || w.ip == "") {
				return true
			}
		}
	}
	return false
}
