package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// referenceRun is told how many nodes can go. It cordons the emptiest together, evicts the largest pods first as
// budgets open, deletes each node once it is empty, and simulates nothing. A pod with no room would keep its budget
// shut for ever, so it then gets a new node, which counts among those left. Its time is thus always for the whole job.
type referenceRun struct {
	api client.WithWatch
	job *shrinkJob
	// ended may be read once outcome has a value.
	ended   time.Time
	outcome chan error
}

// sparePause lets the scheduler use one new node before the next is added.
const sparePause = 2 * time.Second

func newReference() shrinker {
	r := &referenceRun{outcome: make(chan error, 1)}
	return shrinker{reference, r.start, r.done}
}

func (r *referenceRun) start(ctx context.Context, j *shrinkJob) (err error) {
	left := cmp.Or(j.told, fleet.BoundsOf(j.fleet.Nodes, j.pods).Nodes())
	nodes, _ := fleet.Emptiest(j.fleet.Nodes, j.pods, len(j.fleet.Nodes)-left)
	pods := slices.DeleteFunc(slices.Clone(j.pods), func(pod *corev1.Pod) bool { return !slices.Contains(nodes, pod.Spec.NodeName) })
	if r.api, err = contenderClient(j.sandbox); err != nil {
		return err
	}
	r.job, j.began = j, time.Now()
	j.background.Go(func() { r.outcome <- r.shrink(ctx, nodes, pods) })
	return nil
}

func (r *referenceRun) done(_ context.Context, j *shrinkJob) (bool, error) {
	select {
	case err := <-r.outcome:
		j.lastRemoval = r.ended
		return true, err
	default:
		return false, nil
	}
}

func (r *referenceRun) shrink(ctx context.Context, nodes []string, pods []*corev1.Pod) error {
	events, err := r.api.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return err
	}
	defer events.Stop()
	if err := cordon(ctx, r.api, nodes); err != nil {
		return err
	}
	occupied := map[string]int{}
	for _, name := range nodes {
		occupied[name] = 0
	}
	for _, pod := range pods {
		occupied[pod.Spec.NodeName]++
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return evictLargestFirst(ctx, r.api, r.job.fleet, pods) })
	group.Go(func() error { return r.deleteWhenEmpty(ctx, events, occupied) })
	err = group.Wait()
	r.ended = time.Now()
	return err
}

func evictLargestFirst(ctx context.Context, api client.WithWatch, f *fleet.Fleet, pods []*corev1.Pod) error {
	size := func(pod *corev1.Pod) int64 {
		requests := pod.Spec.Containers[0].Resources.Requests
		return max(requests.Cpu().MilliValue(), requests.Memory().Value()/(4<<30/1000))
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(size(b), size(a)) })
	guarded := map[string][]*corev1.Pod{}
	for _, budget := range f.Budgets {
		guarded[budget.Name] = nil
	}
	var first []*corev1.Pod
	for _, pod := range pods {
		app := pod.Labels[sandbox.AppLabel]
		if len(guarded[app]) == 0 {
			first = append(first, pod)
		}
		if _, hasBudget := guarded[app]; hasBudget {
			guarded[app] = append(guarded[app], pod)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return sandbox.InParallel(first, func(pod *corev1.Pod) error {
			app := pod.Labels[sandbox.AppLabel]
			if len(guarded[app]) == 0 {
				return evict(ctx, api, pod)
			}
			group.Go(func() error { return evictAsBudgetOpens(ctx, api, app, guarded[app]) })
			return nil
		})
	})
	return group.Wait()
}

// deleteWhenEmpty takes the number of pods on each node that is to go.
func (r *referenceRun) deleteWhenEmpty(ctx context.Context, events watch.Interface, occupied map[string]int) error {
	var writes errgroup.Group
	deleteIfEmpty := func(name string) {
		if occupied[name] == 0 {
			delete(occupied, name)
			writes.Go(func() error { return r.api.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}) })
		}
	}
	for name := range occupied {
		deleteIfEmpty(name)
	}
	refused := map[types.UID]bool{}
	var pause <-chan time.Time
	for spares := 0; len(occupied) > 0; {
		if len(refused) > 0 && pause == nil {
			node := fleet.Spare(spares)
			writes.Go(func() error { return r.job.sandbox.Create(ctx, node) })
			spares, pause = spares+1, time.After(sparePause)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pause:
			pause = nil
		case event := <-events.ResultChan():
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				return errors.New("the watch of pods ended")
			}
			if delete(refused, pod.UID); unschedulable(pod) {
				refused[pod.UID] = true
			}
			if on := pod.Spec.NodeName; event.Type == watch.Deleted && occupied[on] > 0 {
				occupied[on]--
				deleteIfEmpty(on)
			}
		}
	}
	return writes.Wait()
}

func unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
}
