package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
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
// shut for ever, so it then uncordons a node and does with one fewer.
type referenceRun struct {
	api client.WithWatch
	// occupied counts the pods on each node that is still to go.
	occupied map[string]int
	// left is how many nodes there will be. It may be read once outcome has a value.
	left    int
	outcome chan error
}

// giveBackPause lets the scheduler use one node before the next is given back.
const giveBackPause = 2 * time.Second

func newReference() shrinker {
	r := &referenceRun{occupied: map[string]int{}, outcome: make(chan error, 1)}
	return shrinker{reference, r.start, r.done}
}

func (r *referenceRun) start(ctx context.Context, j *shrinkJob) (err error) {
	r.left = cmp.Or(j.told, fleet.BoundsOf(j.fleet.Nodes, j.pods).Nodes())
	nodes, _ := fleet.Emptiest(j.fleet.Nodes, j.pods, len(j.fleet.Nodes)-r.left)
	pods := slices.DeleteFunc(slices.Clone(j.pods), func(pod *corev1.Pod) bool { return !slices.Contains(nodes, pod.Spec.NodeName) })
	for _, pod := range pods {
		r.occupied[pod.Spec.NodeName]++
	}
	if r.api, err = contenderClient(j.sandbox); err != nil {
		return err
	}
	j.began = time.Now()
	j.background.Go(func() { r.outcome <- r.shrink(ctx, j.fleet, nodes, pods) })
	return nil
}

func (r *referenceRun) done(_ context.Context, j *shrinkJob) (bool, error) {
	select {
	case err := <-r.outcome:
		r.outcome <- err
		return j.left == r.left, err
	default:
		return false, nil
	}
}

func (r *referenceRun) shrink(ctx context.Context, f *fleet.Fleet, nodes []string, pods []*corev1.Pod) error {
	events, err := r.api.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return err
	}
	defer events.Stop()
	if err := cordon(ctx, r.api, nodes); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return evictLargestFirst(ctx, r.api, f, pods) })
	group.Go(func() error { return cmp.Or(r.follow(ctx, events, nodes), errAllGone) })
	return ignoring(group.Wait(), errAllGone)
}

// errAllGone ends the evictions from nodes that were given back.
var errAllGone = errors.New("no node is left to remove")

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

// follow returns once each node is deleted or given back.
func (r *referenceRun) follow(ctx context.Context, events watch.Interface, nodes []string) error {
	var writes errgroup.Group
	deleteIfEmpty := func(name string) {
		if r.occupied[name] == 0 {
			delete(r.occupied, name)
			writes.Go(func() error { return r.api.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}) })
		}
	}
	for _, name := range nodes {
		deleteIfEmpty(name)
	}
	refused := map[types.UID]bool{}
	var pause <-chan time.Time
	for len(r.occupied) > 0 {
		if len(refused) > 0 && pause == nil {
			name := r.giveUpEmptiest()
			writes.Go(func() error { return uncordon(ctx, r.api, name) })
			pause = time.After(giveBackPause)
			continue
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
			if on := pod.Spec.NodeName; event.Type == watch.Deleted && r.occupied[on] > 0 {
				r.occupied[on]--
				deleteIfEmpty(on)
			}
		}
	}
	return writes.Wait()
}

func (r *referenceRun) giveUpEmptiest() string {
	name := slices.MinFunc(slices.Sorted(maps.Keys(r.occupied)), func(a, b string) int { return r.occupied[a] - r.occupied[b] })
	delete(r.occupied, name)
	r.left++
	return name
}

func unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
}

func uncordon(ctx context.Context, api client.Client, name string) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"unschedulable":false}}`))
	return api.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch)
}
