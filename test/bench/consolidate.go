package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var shrinkLimit = flag.Duration("shrink-limit", 10*time.Minute, "when a contender that shrinks a cluster is stopped")

// shrinkScenario has the scheduler spread a fleet over all its nodes, and then lets a contender remove nodes.
type shrinkScenario struct {
	nodes int
	mixed bool
	// churn grows the load by a fifth while the cluster shrinks.
	churn bool
}

func init() {
	add := func(name, about string, slow bool, s shrinkScenario) {
		register(scenario{name: name, about: about, slow: slow, run: s.run})
	}
	add("consolidate", "60 nodes at 40% load shrink as far as they can", false, shrinkScenario{nodes: 60})
	add("consolidate-300", "the same with 300 nodes", true, shrinkScenario{nodes: 300})
	add("mixed", "consolidate with three node sizes, GPUs, zonal volumes and DaemonSets", false, shrinkScenario{nodes: 60, mixed: true})
	add("changing-load", "consolidate while the load grows by a fifth", false, shrinkScenario{nodes: 60, churn: true})
}

type shrinkResult struct {
	finished bool
	elapsed  time.Duration
	// fewest is the least that any choice of as many nodes would have moved, if the rest are to hold the load.
	// emptiest is the same whether or not they do.
	left, bound, moves, fewest, emptiest, repeats, dark, pending int
}

func (s shrinkScenario) run(ctx context.Context, b *bench) error {
	s.nodes = b.scaled(s.nodes)
	b.note("Nodes: %d. Time runs from the request until the last node is gone.", s.nodes)
	b.note("The lower bound and the fewest moves ask only that the nodes left add up to the CPU, memory and GPUs that are requested.")
	b.table("Contender", "Nodes left", "Lower bound", "Seconds", "Moves", "Fewest moves", "Pods on the emptiest nodes",
		"Repeat moves", "Dark workloads", "Pods pending")
	results := map[string]shrinkResult{}
	for _, contender := range shrinkers() {
		// The reference knows nothing of constraints or of change.
		if !b.wants(contender.name) || contender.name == reference && (s.mixed || s.churn) {
			continue
		}
		r, err := s.measure(ctx, b, contender, results[sluiceDefaults].left)
		if err != nil {
			return fmt.Errorf("%s: %w", contender.name, err)
		}
		elapsed := seconds(r.elapsed)
		if !r.finished {
			elapsed += ", unfinished"
		}
		b.row(contender.name, figure(r.left), figure(r.bound), elapsed, figure(r.moves), figure(r.fewest), figure(r.emptiest),
			figure(r.repeats), figure(r.dark), figure(r.pending))
		results[contender.name] = r
		if s.nodes > 100 {
			b.discardCluster()
		}
	}
	s.targets(b, results)
	return nil
}

func (s shrinkScenario) targets(b *bench, results map[string]shrinkResult) {
	r, ran := results[sluiceDefaults]
	if !ran {
		return
	}
	b.atMost("sluice: pods moved twice", float64(r.repeats), 0, "")
	b.atMost("sluice: pods left pending", float64(r.pending), 0, "")
	b.atMost("sluice: dark workloads", float64(r.dark), 0, "")
	b.atMost("sluice: moves over the fewest", float64(r.moves)/float64(max(r.fewest, 1)), 1.15, "x")
	if s.mixed || s.churn {
		return
	}
	b.atMost("sluice: nodes left", float64(r.left), float64(r.bound)+max(1, math.Floor(0.02*float64(r.bound))), "")
	if other, ran := results[reference]; ran && other.finished {
		b.atMost("sluice: time over the reference's", r.elapsed.Seconds()/other.elapsed.Seconds(), 2, "x")
	} else if ran {
		b.note("The reference did not finish, so its time is no yardstick.")
	}
	if other, ran := results[clusterAutoscaler]; ran {
		b.atMost("sluice: time over Cluster Autoscaler's", r.elapsed.Seconds()/other.elapsed.Seconds(), 0.5, "x")
	}
}

func (s shrinkScenario) measure(ctx context.Context, b *bench, contender shrinker, told int) (shrinkResult, error) {
	// Built first, so that the build does not count toward the limit.
	if _, err := sandbox.Binary(); err != nil {
		return shrinkResult{}, err
	}
	sb, err := b.cluster(ctx)
	if err != nil {
		return shrinkResult{}, err
	}
	random := b.random()
	f := fleet.Generate(random, fleet.Shape{Nodes: s.nodes, Load: 0.4, Mixed: s.mixed})
	prepareForAutoscaler(f.Nodes)
	// In portions, so that no wait for pods outlasts its timeout.
	for some := range slices.Chunk(f.Objects(), 100) {
		if err := sb.Run(ctx, some...); err != nil {
			return shrinkResult{}, err
		}
	}
	before, err := sb.Pods(ctx)
	if err != nil {
		return shrinkResult{}, err
	}
	sb.Kubelets.SetDelays(podDelays)
	watcher, err := sb.Watch(ctx)
	if err != nil {
		return shrinkResult{}, err
	}
	defer watcher.Stop()

	running, stop := context.WithTimeout(ctx, *shrinkLimit)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	job := &shrinkJob{bench: b, fleet: f, pods: before, deployments: len(f.Deployments), told: told, background: &background}
	if err := contender.start(running, job); err != nil {
		return shrinkResult{}, err
	}
	var churnErr error
	var churning sync.WaitGroup
	if s.churn {
		churning.Go(func() { churnErr = growLoad(running, sb, f, len(f.Deployments)/5, random) })
	}
	end, finished, err := job.awaitEnd(running, contender.done)
	if churning.Wait(); err == nil && s.churn {
		end, finished, err = job.awaitEnd(running, contender.done)
	}
	if stop(); !finished && contender.name == sluiceDefaults {
		state, _ := sb.Kubectl(ctx, "get", "scaledownpolicies,nodedrains") // It only adds to the report.
		fmt.Fprintf(os.Stderr, "Sluice was stopped at:\n%s", state)
	}
	if contender.name == sluiceDefaults {
		explainPolicy(ctx, sb)
	}
	result, countErr := job.count(ctx, watcher)
	result.finished, result.elapsed = finished, end.Sub(job.began)
	return result, errors.Join(err, churnErr, countErr)
}

// shrinkJob is one contender's run.
type shrinkJob struct {
	*bench
	fleet *fleet.Fleet
	// pods, and the number of deployments, are as they were at the start.
	pods        []*corev1.Pod
	deployments int
	// told is how many nodes Sluice left of the same fleet, or zero if it has not run.
	told       int
	background *sync.WaitGroup
	began      time.Time

	// left is how many nodes there were at the last look, and lastRemoval when that last fell.
	left        int
	lastRemoval time.Time
}

// awaitEnd returns when the last node went, once the contender is done or its time is up.
func (j *shrinkJob) awaitEnd(ctx context.Context, done func(context.Context, *shrinkJob) (bool, error)) (time.Time, bool, error) {
	if j.lastRemoval.IsZero() {
		j.left, j.lastRemoval = len(j.fleet.Nodes), j.began
	}
	var nodes corev1.NodeList
	if err := j.sandbox.Client.List(ctx, &nodes); err != nil {
		return j.lastRemoval, false, ignoring(err, ctx.Err())
	}
	if len(nodes.Items) < j.left {
		j.left, j.lastRemoval = len(nodes.Items), time.Now()
	}
	events, err := j.sandbox.Clientset.CoreV1().Nodes().Watch(ctx, metav1.ListOptions{ResourceVersion: nodes.ResourceVersion})
	if err != nil {
		return j.lastRemoval, false, err
	}
	defer events.Stop()
	tick := time.NewTicker(2 * time.Second)
	defer tick.Stop()
	for {
		select {
		case event, open := <-events.ResultChan():
			if !open && ctx.Err() == nil {
				return j.awaitEnd(ctx, done) // The API server drops a watch that falls behind.
			}
			if event.Type == watch.Deleted {
				j.left, j.lastRemoval = j.left-1, time.Now()
			}
		case <-tick.C:
			if over, err := done(ctx, j); ctx.Err() == nil && (over || err != nil) {
				return j.lastRemoval, true, err
			}
		case <-ctx.Done():
			return j.lastRemoval, false, nil
		}
	}
}

func ignoring(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func (j *shrinkJob) count(ctx context.Context, watcher *sandbox.Watcher) (shrinkResult, error) {
	var nodes corev1.NodeList
	seen, watchErr := watcher.Report(ctx)
	pods, podsErr := j.settledPods(ctx)
	err := errors.Join(watchErr, podsErr, j.sandbox.Client.List(ctx, &nodes))
	r := shrinkResult{left: len(nodes.Items), moves: len(seen.Moves), repeats: seen.RepeatMoves()}
	// A lone pod that says it may be evicted is down while it moves, whoever moves it.
	r.dark = len(slices.DeleteFunc(seen.Dark, func(name string) bool {
		return slices.ContainsFunc(j.fleet.StatefulSets, func(set *appsv1.StatefulSet) bool { return client.ObjectKeyFromObject(set).String() == name })
	}))
	r.pending = len(slices.DeleteFunc(slices.Clone(pods), bound))
	// Pods that came later count toward the load, and had no node to move from.
	load := slices.Clone(j.pods)
	for _, d := range j.fleet.Deployments[j.deployments:] {
		load = append(load, slices.Repeat([]*corev1.Pod{{Spec: d.Spec.Template.Spec}}, int(*d.Spec.Replicas))...)
	}
	bounds := fleet.BoundsOf(j.fleet.Nodes, load)
	r.bound, r.fewest = bounds.Nodes(), bounds.Moves(min(r.left, len(j.fleet.Nodes)))
	_, r.emptiest = fleet.Emptiest(j.fleet.Nodes, j.pods, max(len(j.fleet.Nodes)-r.left, 0))
	return r, err
}

func bound(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" || fleet.OfDaemonSet(pod) }

// settledPods gives the scheduler some seconds for the last replacements, and leaves out pods that are stopping.
func (j *shrinkJob) settledPods(ctx context.Context) (pods []*corev1.Pod, err error) {
	for range 15 {
		pods, err = j.sandbox.Pods(ctx)
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		if err != nil || !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !bound(pod) }) {
			break
		}
		time.Sleep(time.Second)
	}
	return pods, err
}

// growLoad adds Deployments over the first seconds of a run.
func growLoad(ctx context.Context, sb *sandbox.Sandbox, f *fleet.Fleet, deployments int, random *rand.Rand) error {
	for range deployments {
		time.Sleep(5 * time.Second / time.Duration(deployments))
		budgets := len(f.Budgets)
		objects := []client.Object{f.AddDeployment(random, 1)}
		if len(f.Budgets) > budgets {
			objects = append(objects, f.Budgets[budgets])
		}
		if err := sb.Create(ctx, objects...); err != nil {
			return err
		}
	}
	return nil
}
