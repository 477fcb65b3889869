package podrules

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

type (
	spec  = v1alpha1.NodeDrainSpec
	rules = v1alpha1.Eviction
)

// world returns a view of nodes a and b with these objects and their pods.
func world(objects ...client.Object) *cluster.View {
	all, pods := fleet.Expand(append(sandbox.Nodes("a", "b"), objects...)...)
	view := cluster.Of()
	for _, object := range all {
		view.Put(object)
	}
	for _, pod := range pods {
		view.Put(pod)
	}
	return view
}

func judge(g Gomega, view *cluster.View, s spec) *Judge {
	j, err := New(view, &s, now)
	g.Expect(err).NotTo(HaveOccurred())
	return j
}

func is(action Action, reason v1alpha1.Reason) OmegaMatcher {
	return And(HaveField("Action", action), HaveField("Reason", reason))
}

func TestClassify(t *testing.T) {
	type edit = func(*corev1.Pod)
	says := func(key, value string) edit {
		return func(p *corev1.Pod) { metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value) }
	}
	ownedBy := func(kind string) edit { return func(p *corev1.Pod) { p.OwnerReferences[0].Kind = kind } }
	priority := func(n int32) edit { return func(p *corev1.Pod) { p.Spec.Priority = &n } }
	volume := func(source corev1.VolumeSource) edit {
		return func(p *corev1.Pod) { p.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: source}} }
	}
	var (
		bare      = func(p *corev1.Pod) { p.OwnerReferences = nil }
		finished  = func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }
		cannotRun = func(p *corev1.Pod) {
			p.Status.Phase = corev1.PodPending
			p.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError"}}}}
		}
		scratch  = volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
		memory   = volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
		hostPath = volume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}})
		claimed  = volume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "c"}})
		safe     = says(v1alpha1.SafeToEvictAnnotation, "true")
		evict    = is(Evict, v1alpha1.ReasonEvicting)
		other    = &v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"app": "other"}}
	)
	for name, c := range map[string]struct {
		spec  spec
		edits []edit
		want  OmegaMatcher
	}{
		"memory is not local storage":     {spec{}, []edit{memory}, evict},
		"hostPath stays with the machine": {spec{}, []edit{hostPath}, evict},
		"hostPath goes with the machine":  {spec{Action: v1alpha1.ActionDelete}, []edit{hostPath}, is(Block, v1alpha1.ReasonLocalStorage)},
		"a volume listed as safe":         {spec{}, []edit{scratch, says(v1alpha1.SafeLocalVolumesAnnotation, "u, v")}, evict},
		"another volume listed as safe":   {spec{}, []edit{scratch, says(v1alpha1.SafeLocalVolumesAnnotation, "u")}, is(Block, v1alpha1.ReasonLocalStorage)},
		"safe-to-evict lifts blocks":      {spec{}, []edit{bare, scratch, safe}, evict},
		"the descheduler's evict too":     {spec{Eviction: rules{PriorityThreshold: new(int32(0))}}, []edit{bare, says(v1alpha1.DeschedulerEvictAnnotation, "")}, evict},
		"forbidding beats allowing":       {spec{}, []edit{safe, says(v1alpha1.DoNotDisruptAnnotation, "true")}, is(Wait, v1alpha1.ReasonProtected)},
		"a mistyped protection holds":     {spec{}, []edit{says(v1alpha1.DoNotDisruptAnnotation, "True")}, is(Wait, v1alpha1.ReasonProtected)},
		"protection for a time":           {spec{}, []edit{says(v1alpha1.DoNotDisruptAnnotation, "2h")}, HaveField("Until", now.Add(time.Hour))},
		"protection that has run out":     {spec{}, []edit{says(v1alpha1.DoNotDisruptAnnotation, "30m")}, evict},
		"a block behind timed protection": {spec{}, []edit{bare, says(v1alpha1.DoNotDisruptAnnotation, "2h")}, is(Block, v1alpha1.ReasonBarePod)},
		"protection of finished work":     {spec{}, []edit{finished, says(v1alpha1.SafeToEvictAnnotation, "false")}, is(Skip, v1alpha1.ReasonFinished)},
		"protection of work never begun":  {spec{}, []edit{cannotRun, says(v1alpha1.SafeToEvictAnnotation, "false")}, evict},
		"a volume pod":                    {spec{Eviction: rules{PersistentVolumePods: v1alpha1.Block}}, []edit{claimed}, is(Block, v1alpha1.ReasonPersistentVolume)},
		"at the threshold":                {spec{Eviction: rules{PriorityThreshold: new(int32(5))}}, []edit{priority(5)}, is(Block, v1alpha1.ReasonPriorityThreshold)},
		"below the threshold":             {spec{Eviction: rules{PriorityThreshold: new(int32(5))}}, []edit{priority(4)}, evict},
		"critical without a budget":       {spec{Eviction: rules{SystemCritical: v1alpha1.IfBudgeted}}, []edit{priority(systemPriority)}, is(Block, v1alpha1.ReasonSystemCritical)},
		"critical and left":               {spec{Eviction: rules{SystemCritical: v1alpha1.Leave}}, []edit{priority(systemPriority)}, is(Skip, v1alpha1.ReasonSystemCritical)},
		"outside the selector":            {spec{Eviction: rules{PodSelector: other}}, []edit{bare}, is(Skip, v1alpha1.ReasonNotSelected)},
		"a job that is waited for":        {spec{Eviction: rules{JobPods: v1alpha1.Wait}}, []edit{ownedBy("Job"), scratch}, is(Wait, v1alpha1.ReasonRunningToEnd)},
		"a job that consents":             {spec{Eviction: rules{JobPods: v1alpha1.Wait}}, []edit{ownedBy("Job"), safe}, evict},
		"an agent that asks to go":        {spec{}, []edit{ownedBy("DaemonSet"), scratch, says(v1alpha1.DaemonSetEvictionAnnotation, "true")}, evict},
		"an agent that asks to stay": {spec{Eviction: rules{DaemonSetPods: v1alpha1.Evict}},
			[]edit{ownedBy("DaemonSet"), says(v1alpha1.DaemonSetEvictionAnnotation, "false")}, is(Skip, v1alpha1.ReasonDaemonSetPod)},
		"a look-alike of an agent":   {spec{}, []edit{says(v1alpha1.DaemonSetPodAnnotation, "true")}, is(Skip, v1alpha1.ReasonDaemonSetPod)},
		"a mirror pod that consents": {spec{}, []edit{safe, says(corev1.MirrorPodAnnotationKey, "")}, is(Skip, v1alpha1.ReasonMirrorPod)},
	} {
		t.Run(name, func(t *testing.T) {
			g, view := NewWithT(t), world(sandbox.Deployment("web").On("a").Obj())
			pod := view.PodsOn("a")[0].DeepCopy()
			pod.CreationTimestamp = metav1.NewTime(now.Add(-time.Hour))
			pod.Status.StartTime = &pod.CreationTimestamp
			for _, edit := range c.edits {
				edit(pod)
			}
			g.Expect(judge(g, view, c.spec).Classify(pod)).To(c.want)
		})
	}
}

func TestMaxPodsPerNode(t *testing.T) {
	g, view := NewWithT(t), world(sandbox.Deployment("web").On("a", "a", "b").Obj(), sandbox.DaemonSet("agent").Obj())
	blockers := func(limit int32) []Blocker {
		return judge(g, view, spec{Eviction: rules{MaxPodsPerNode: &limit}}).Node(view.Node("a")).Blockers()
	}
	g.Expect(blockers(2)).To(BeEmpty())
	g.Expect(blockers(1)).To(ConsistOf(HaveField("Reason", v1alpha1.ReasonTooManyPods)))
}

func TestLocalVolumes(t *testing.T) {
	for key, obstacles := range map[string]int{
		corev1.LabelHostname: 1, "topology.topolvm.io/node": 1, "openebs.io/nodeid": 1,
		corev1.LabelTopologyZone: 0, "topology.ebs.csi.aws.com/zone": 0,
	} {
		g, pv := NewWithT(t), sandbox.Volume("data").Zone("x").PV()
		pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "default", Name: "data"}
		pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Key = key
		view := world(pv, sandbox.Node("c").Label(key, "x").Obj())
		j := judge(g, view, spec{Action: v1alpha1.ActionDelete})
		g.Expect(j.Obstacles(view.Node("c"))).To(HaveLen(obstacles), key)
		g.Expect(j.Obstacles(view.Node("a"))).To(BeEmpty(), key)
	}
}
