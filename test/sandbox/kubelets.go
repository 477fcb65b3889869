package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A pod sets its own delays with these annotations, whose value is a duration or Never.
const (
	StartDelayAnnotation = "sandbox.sluice.dev/start-delay"
	StopDelayAnnotation  = "sandbox.sluice.dev/stop-delay"
	Never                = "never"
)

// Delays say how long a pod takes to be ready once bound, and to be gone once deleted.
// The grace period cuts Stop short, as on a real node.
type Delays struct{ Start, Stop time.Duration }

// Kubelets stand in for the kubelet of every node, with one watch between them. Like a real kubelet, each
// writes to the API server one pod at a time, and never waits for another node's.
type Kubelets struct {
	api       kubernetes.Interface
	pods      listers.PodLister
	nodes     listers.NodeLister
	lifecycle bool
	// queueOf returns a node's queue, and starts its worker at first use.
	queueOf func(node string) podQueue

	mutex  sync.Mutex
	delays Delays
	states map[types.UID]*podState
	held   map[string]bool
	dead   map[string]types.UID
	lastIP netip.Addr
}

type podQueue = workqueue.TypedRateLimitingInterface[cache.ObjectName]

type podState struct {
	app            string
	ip             string
	bound, deleted time.Time
	unready, stuck bool
}

func (s *Sandbox) startKubelets(ctx context.Context) error {
	config := s.configWithToken(s.credentials.clusterToken)
	config.ContentType = runtime.ContentTypeProtobuf
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactoryWithOptions(api, 0, informers.WithTransform(dropManagedFields))
	k := &Kubelets{
		api: api, pods: factory.Core().V1().Pods().Lister(), nodes: factory.Core().V1().Nodes().Lister(),
		lifecycle: s.options.NodeLifecycle,
		states:    map[types.UID]*podState{}, lastIP: netip.MustParseAddr("10.128.0.0"),
	}
	k.reset(s.options.Delays)
	s.Kubelets = k
	k.queueOf = k.queues(s.ctx)
	if _, err := factory.Core().V1().Pods().Informer().AddEventHandler(handler(k.observe, k.forget)); err != nil {
		return err
	}
	factory.StartWithContext(s.ctx)
	factory.WaitForCacheSync(ctx.Done())
	if k.lifecycle {
		go k.sendHeartbeats(s.ctx)
	}
	return ctx.Err()
}

func (k *Kubelets) queues(ctx context.Context) func(node string) podQueue {
	var mutex sync.Mutex
	byNode := map[string]podQueue{}
	return func(node string) podQueue {
		mutex.Lock()
		defer mutex.Unlock()
		if byNode[node] == nil {
			queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second))
			byNode[node] = queue
			context.AfterFunc(ctx, queue.ShutDown)
			go k.work(ctx, queue)
		}
		return byNode[node]
	}
}

// An update without managed fields leaves the stored ones as they are.
func dropManagedFields(object any) (any, error) {
	object.(metav1.Object).SetManagedFields(nil)
	return object, nil
}

// handler reports an object that was replaced under its name as one removal and one change.
func handler[T client.Object](changed, removed func(T)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { changed(object.(T)) },
		UpdateFunc: func(old, object any) {
			if old.(T).GetUID() != object.(T).GetUID() {
				removed(old.(T))
			}
			changed(object.(T))
		},
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			removed(object.(T))
		},
	}
}

func (k *Kubelets) reset(delays Delays) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.delays, k.held, k.dead = delays, map[string]bool{}, map[string]types.UID{}
}

// SetDelays changes the delays of pods that set none of their own, until Reset.
func (k *Kubelets) SetDelays(delays Delays) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.delays = delays
}

// HoldUnready makes the pods of a workload that start from now on run without becoming ready.
func (k *Kubelets) HoldUnready(app string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.held[app] = true
}

// AllowReady lets every pod of a workload become ready, whatever kept it unready.
func (k *Kubelets) AllowReady(app string) {
	k.mutex.Lock()
	delete(k.held, app)
	for _, state := range k.states {
		if state.app == app {
			state.unready = false
		}
	}
	k.mutex.Unlock()
	k.revisit(func(pod *corev1.Pod) bool { return pod.Labels[AppLabel] == app })
}

// SetReady makes a pod pass or fail its readiness probe, and returns once its status says so.
func (k *Kubelets) SetReady(ctx context.Context, pod *corev1.Pod, ready bool) error {
	k.change(pod, func(state *podState) { state.unready = !ready })
	return Await(ctx, func() error {
		live, err := k.api.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && readyCondition(live) != ready {
			err = fmt.Errorf("the readiness of pod %s is not yet %t", pod.Name, ready)
		}
		return err
	})
}

// SetStuck says whether a pod, once deleted, stays for ever.
func (k *Kubelets) SetStuck(pod *corev1.Pod, stuck bool) {
	k.change(pod, func(state *podState) { state.stuck = stuck })
}

// Finish ends a pod's containers, leaving it in phase Succeeded or Failed.
func (k *Kubelets) Finish(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := k.api.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return k.report(ctx, live, phase, false, live.Status.PodIP)
	})
}

// change edits what is known of a pod, and has the pod looked at again.
func (k *Kubelets) change(pod *corev1.Pod, edit func(*podState)) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	state := k.states[pod.UID]
	if state == nil {
		app := pod.Labels[AppLabel]
		k.lastIP = k.lastIP.Next()
		state = &podState{
			app: app, ip: k.lastIP.String(), bound: time.Now(),
			unready: k.held[app] || pod.Annotations[StartDelayAnnotation] == Never,
			stuck:   pod.Annotations[StopDelayAnnotation] == Never,
		}
		k.states[pod.UID] = state
	}
	edit(state)
	k.queueOf(pod.Spec.NodeName).Add(cache.MetaObjectToName(pod))
}

func (k *Kubelets) observe(pod *corev1.Pod) {
	if pod.Spec.NodeName == "" {
		return
	}
	k.change(pod, func(state *podState) {
		if pod.DeletionTimestamp != nil && state.deleted.IsZero() {
			state.deleted = time.Now()
		}
	})
}

func (k *Kubelets) forget(pod *corev1.Pod) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	delete(k.states, pod.UID)
}

func (k *Kubelets) revisit(match func(*corev1.Pod) bool) {
	pods, _ := k.pods.List(labels.Everything()) // A lister fails only on a bad index.
	for _, pod := range pods {
		if match(pod) {
			k.queueOf(pod.Spec.NodeName).Add(cache.MetaObjectToName(pod))
		}
	}
}

func (k *Kubelets) work(ctx context.Context, queue podQueue) {
	for {
		name, stopped := queue.Get()
		if stopped {
			return
		}
		if pod, err := k.pods.Pods(name.Namespace).Get(name.Name); err == nil && client.IgnoreNotFound(k.sync(ctx, pod)) != nil {
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
		}
		queue.Done(name)
	}
}

func (k *Kubelets) sync(ctx context.Context, pod *corev1.Pod) error {
	k.mutex.Lock()
	known, delays := k.states[pod.UID], k.delays
	var state podState
	if known != nil {
		state = *known
	}
	k.mutex.Unlock()

	switch {
	case known == nil || pod.Spec.NodeName == "":
		return nil
	case k.isDead(pod.Spec.NodeName):
		if readyCondition(pod) && !k.lifecycle {
			return k.report(ctx, pod, pod.Status.Phase, false, state.ip)
		}
		return nil
	case !state.deleted.IsZero():
		grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
		if state.stuck || grace == 0 || !k.due(pod, state.deleted.Add(min(grace, delay(pod, StopDelayAnnotation, delays.Stop)))) {
			return nil
		}
		return k.api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID},
		})
	case pod.Status.Phase == corev1.PodPending && k.due(pod, state.bound.Add(delay(pod, StartDelayAnnotation, delays.Start))),
		pod.Status.Phase == corev1.PodRunning && readyCondition(pod) == state.unready:
		return k.report(ctx, pod, corev1.PodRunning, !state.unready, state.ip)
	}
	return nil
}

// due tells whether a time has come, and otherwise has the pod looked at again then.
func (k *Kubelets) due(pod *corev1.Pod, at time.Time) bool {
	left := time.Until(at)
	if left > 0 {
		k.queueOf(pod.Spec.NodeName).AddAfter(cache.MetaObjectToName(pod), left)
	}
	return left <= 0
}

func delay(pod *corev1.Pod, annotation string, otherwise time.Duration) time.Duration {
	if own, err := time.ParseDuration(pod.Annotations[annotation]); err == nil {
		return own
	}
	return otherwise
}

func (k *Kubelets) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready bool, ip string) error {
	pod = pod.DeepCopy()
	status, now := &pod.Status, metav1.Now()
	status.Phase, status.PodIP, status.StartTime = phase, ip, cmp.Or(status.StartTime, &now)
	for condition, holds := range map[corev1.PodConditionType]bool{
		corev1.PodScheduled: true, corev1.PodInitialized: true, corev1.ContainersReady: ready, corev1.PodReady: ready,
	} {
		setPodCondition(status, condition, holds, now)
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}}
	if phase != corev1.PodRunning {
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{StartedAt: *status.StartTime, FinishedAt: now}}
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: ready, State: state})
	}
	_, err := k.api.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func setPodCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now metav1.Time) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}

func readyCondition(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Serving tells whether a pod is ready and not on its way out.
func Serving(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && readyCondition(pod) }
