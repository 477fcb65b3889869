package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Move is a bound pod that was told to leave.
type Move struct {
	// Workload is namespace/app.
	Workload, Pod, Node string
	At                  time.Time
	// Evicted is false for a pod that was deleted.
	Evicted bool
	// Repeat marks a pod that was itself made during the watch, unless it is among the first of a new workload.
	Repeat bool
}

// Observations are what a Watcher has seen. Workloads and Services are named namespace/name.
type Observations struct {
	// Dark workloads had a serving pod and then, at some moment, none. DaemonSets do not count.
	Dark []string
	// DarkServices had a ready endpoint and then none.
	DarkServices []string
	// Moves are in order, and leave out DaemonSets too.
	Moves []Move
}

// RepeatMoves counts the moves of pods that replaced others.
func (r Observations) RepeatMoves() int {
	return len(slices.DeleteFunc(slices.Clone(r.Moves), func(m Move) bool { return !m.Repeat }))
}

// Watcher follows every change to pods and EndpointSlices, so it misses no moment between two polls.
type Watcher struct {
	// Stop ends the watch. So does stopping the sandbox.
	Stop func()

	client          client.Client
	mutex           sync.Mutex
	pods, endpoints *lights
	original, moved sets.Set[types.UID]
	// established are the workloads that were there at the start, or have had a move.
	established sets.Set[string]
	moves       []Move
	// bound has the node of each pod that counts, and lastLeft when a node last lost one.
	bound    map[types.UID]string
	lastLeft map[string]time.Time
}

// lights track which groups have a member that serves.
type lights struct {
	serving map[string]sets.Set[types.UID]
	dark    sets.Set[string]
	// versions hold the last resource version seen of each object that exists.
	versions map[types.UID]uint64
	newest   uint64
}

func newLights() *lights {
	return &lights{serving: map[string]sets.Set[types.UID]{}, dark: sets.New[string](), versions: map[types.UID]uint64{}}
}

func (l *lights) set(group string, member metav1.Object, serving, exists bool) {
	uid, version := member.GetUID(), versionOf(member.GetResourceVersion())
	l.versions[uid], l.newest = version, max(l.newest, version)
	if !exists {
		delete(l.versions, uid)
	}
	switch {
	case serving && exists:
		if l.serving[group] == nil {
			l.serving[group] = sets.New[types.UID]()
		}
		l.serving[group].Insert(uid)
	case l.serving[group].Has(uid) && l.serving[group].Delete(uid).Len() == 0:
		l.dark.Insert(group)
	}
}

// caughtUp tells whether every change up to a list has been seen.
func (l *lights) caughtUp(list client.ObjectList) bool {
	listed, behind := sets.New[types.UID](), false
	_ = apimeta.EachListItem(list, func(item runtime.Object) error { // It fails only on what is not a list.
		object := item.(metav1.Object)
		listed.Insert(object.GetUID())
		behind = behind || versionOf(object.GetResourceVersion()) > l.newest
		return nil
	})
	for uid, version := range l.versions {
		behind = behind || !listed.Has(uid) && version <= versionOf(list.GetResourceVersion())
	}
	return !behind
}

// versionOf relies on resource versions being etcd's revisions.
func versionOf(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

// Watch starts a Watcher. Call it once the scenario is set up.
func (s *Sandbox) Watch(ctx context.Context) (*Watcher, error) {
	background, stop := context.WithCancel(s.ctx)
	w := &Watcher{
		Stop: stop, client: s.Client, pods: newLights(), endpoints: newLights(),
		established: sets.New[string](),
		original:    sets.New[types.UID](), moved: sets.New[types.UID](), bound: map[types.UID]string{}, lastLeft: map[string]time.Time{},
	}
	pods, err := s.Pods(ctx)
	for _, pod := range pods {
		w.original.Insert(pod.UID)
		w.established.Insert(workloadOf(pod))
	}
	factory := informers.NewSharedInformerFactoryWithOptions(s.Kubelets.api, 0, informers.WithTransform(dropManagedFields))
	_, podsErr := factory.Core().V1().Pods().Informer().AddEventHandler(handler(
		func(pod *corev1.Pod) { w.seePod(pod, true) }, func(pod *corev1.Pod) { w.seePod(pod, false) }))
	_, slicesErr := factory.Discovery().V1().EndpointSlices().Informer().AddEventHandler(handler(
		func(slice *discoveryv1.EndpointSlice) { w.seeSlice(slice, true) }, func(slice *discoveryv1.EndpointSlice) { w.seeSlice(slice, false) }))
	if err = errors.Join(err, podsErr, slicesErr); err == nil {
		factory.StartWithContext(background)
		factory.WaitForCacheSync(ctx.Done())
		_, err = w.Report(ctx)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return w, nil
}

func workloadOf(pod *corev1.Pod) string {
	return pod.Namespace + "/" + cmp.Or(pod.Labels[AppLabel], pod.Name)
}

func (w *Watcher) seePod(pod *corev1.Pod, exists bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	workload := workloadOf(pod)
	if !w.established.Has(workload) {
		w.original.Insert(pod.UID)
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	counts := pod.Spec.NodeName != "" && (owner == nil || owner.Kind != "DaemonSet")
	w.pods.set(workload, pod, counts && Serving(pod), exists)
	switch {
	case !counts:
		return
	case exists:
		w.bound[pod.UID] = pod.Spec.NodeName
	default:
		delete(w.bound, pod.UID)
		w.lastLeft[pod.Spec.NodeName] = time.Now()
	}
	if (!exists || pod.DeletionTimestamp != nil) && !w.moved.Has(pod.UID) {
		w.moved.Insert(pod.UID)
		w.established.Insert(workload)
		w.moves = append(w.moves, Move{
			Workload: workload, Pod: pod.Name, Node: pod.Spec.NodeName, At: time.Now(), Evicted: Evicted(pod), Repeat: !w.original.Has(pod.UID),
		})
	}
}

// Evicted tells whether a pod went through the Eviction API.
func Evicted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Reason == "EvictionByEvictionAPI"
	})
}

func (w *Watcher) seeSlice(slice *discoveryv1.EndpointSlice, exists bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	ready := slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	w.endpoints.set(slice.Namespace+"/"+slice.Labels[discoveryv1.LabelServiceName], slice, ready, exists)
}

// Report returns all that has happened up to the call. The watch goes on.
func (w *Watcher) Report(ctx context.Context) (Observations, error) {
	pods, endpoints := &corev1.PodList{}, &discoveryv1.EndpointSliceList{}
	if err := errors.Join(w.client.List(ctx, pods), w.client.List(ctx, endpoints)); err != nil {
		return Observations{}, err
	}
	var report Observations
	err := Await(ctx, func() error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if !w.pods.caughtUp(pods) || !w.endpoints.caughtUp(endpoints) {
			return errors.New("the watch is behind")
		}
		report = Observations{Dark: sets.List(w.pods.dark), DarkServices: sets.List(w.endpoints.dark), Moves: slices.Clone(w.moves)}
		return nil
	})
	return report, err
}

// AwaitEmpty waits until the nodes hold only DaemonSet pods, and returns when the last other pod went.
func (w *Watcher) AwaitEmpty(ctx context.Context, nodes ...string) (time.Time, error) {
	names := sets.New(nodes...)
	var last time.Time
	err := Await(ctx, func() error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		for _, node := range w.bound {
			if names.Has(node) {
				return fmt.Errorf("node %s still has pods", node)
			}
		}
		for node := range names {
			if w.lastLeft[node].After(last) {
				last = w.lastLeft[node]
			}
		}
		return nil
	})
	return last, err
}
