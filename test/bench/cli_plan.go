package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/test/sandbox"
)

func init() {
	register(scenario{name: "cli-plan", about: "sluice plan on 50, 500 and 5,000 nodes, live and from dumps", slow: true, run: runCLIPlan})
}

const planPodsPerNode = 10

// planCost is one run of sluice plan.
type planCost struct {
	elapsed    time.Duration
	peakMemory uint64
	removable  string
}

func runCLIPlan(ctx context.Context, b *bench) error {
	b.discardCluster()
	// With no controllers to keep up, 50,000 pods are stored in minutes.
	sb, err := sandbox.Start(ctx, sandbox.Options{APIServerOnly: true})
	if err != nil {
		return err
	}
	defer sb.Stop()
	b.note("Each node has %d pods, which ask for 40%% of its CPU. Half the Deployments have a budget. The dumps are kubectl's.", planPodsPerNode)
	b.table("Source", "Nodes", "Input, MiB", "Seconds", "Peak memory, MiB", "Nodes that can go")
	sources := []string{"live", "json", "yaml"}
	sizes := []int{max(b.scaled(50), 5), max(b.scaled(500), 10), max(b.scaled(5000), 20)}
	costs := map[string][]planCost{}
	have := 0
	for _, size := range sizes {
		if err := growForPlan(ctx, sb, have, size); err != nil {
			return err
		}
		have = size
		for _, source := range sources {
			if b.wants(source) {
				cost, input, err := measurePlan(ctx, sb, source)
				if err != nil {
					return fmt.Errorf("%s, %d nodes: %w", source, size, err)
				}
				costs[source] = append(costs[source], cost)
				b.row(source, figure(size), input, seconds(cost.elapsed), mebibytes(cost.peakMemory), cost.removable)
			}
		}
	}
	limit := 1.5 * float64(sizes[2]) / float64(sizes[1])
	for _, source := range sources {
		if c := costs[source]; c != nil {
			between := fmt.Sprintf(" at %d nodes over %d", sizes[2], sizes[1])
			b.atMost(source+": time"+between, c[2].elapsed.Seconds()/c[1].elapsed.Seconds(), limit, "x")
			b.atMost(source+": memory"+between, float64(c[2].peakMemory)/float64(c[1].peakMemory), limit, "x")
		}
	}
	return nil
}

// growForPlan adds nodes, each with a Deployment whose pods lie on it and on its neighbours.
func growForPlan(ctx context.Context, sb *sandbox.Sandbox, from, to int) error {
	names := sandbox.Names("node", to)[from:]
	indexes := make([]int, len(names))
	for i := range indexes {
		indexes[i] = i
	}
	return sandbox.InParallel(indexes, func(i int) error {
		app := "app-" + strconv.Itoa(from+i)
		deployment := sandbox.Deployment(app).Replicas(planPodsPerNode).Requests("640m", "2Gi").Obj()
		deployment.Namespace = "team-" + strconv.Itoa((from+i)/50)
		if err := sb.Create(ctx, sandbox.Node(names[i]).Zone("zone-"+strconv.Itoa(i%3)).Obj(), deployment); err != nil {
			return err
		}
		set := &appsv1.ReplicaSet{
			ObjectMeta: ownedBy(deployment, "Deployment", app+"-1"),
			Spec:       appsv1.ReplicaSetSpec{Replicas: deployment.Spec.Replicas, Selector: deployment.Spec.Selector, Template: deployment.Spec.Template},
		}
		if err := sb.Create(ctx, set); err != nil {
			return err
		}
		for k := range planPodsPerNode {
			pod := &corev1.Pod{ObjectMeta: ownedBy(set, "ReplicaSet", set.Name+"-"+strconv.Itoa(k)), Spec: *set.Spec.Template.Spec.DeepCopy()}
			pod.Labels, pod.Spec.NodeName = set.Spec.Template.Labels, names[(i+k)%len(names)]
			if err := sb.Create(ctx, pod); err != nil {
				return err
			}
			pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			if err := sb.Client.Status().Update(ctx, pod); err != nil {
				return err
			}
		}
		if i%2 == 1 {
			return nil
		}
		budget := sandbox.Budget(app).In(set.Namespace).MaxUnavailable(1).Obj()
		if err := sb.Create(ctx, budget); err != nil {
			return err
		}
		s := &budget.Status
		s.ObservedGeneration, s.DisruptionsAllowed, s.ExpectedPods, s.CurrentHealthy, s.DesiredHealthy = 1, 1, planPodsPerNode, planPodsPerNode, planPodsPerNode-1
		return sb.Client.Status().Update(ctx, budget)
	})
}

func ownedBy(owner metav1.Object, kind, name string) metav1.ObjectMeta {
	reference := metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))
	return metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: name, OwnerReferences: []metav1.OwnerReference{*reference}}
}

func measurePlan(ctx context.Context, sb *sandbox.Sandbox, source string) (cost planCost, input string, err error) {
	binary, err := sandbox.Binary()
	if err != nil {
		return cost, "", err
	}
	args := []string{"plan"}
	if input = "-"; source != "live" {
		dump, err := sb.Kubectl(ctx, "get", "nodes,pods,namespaces,deployments,replicasets,pdb", "--all-namespaces", "-o", source)
		if err != nil {
			return cost, "", err
		}
		args, input = append(args, "-f", filepath.Join(sb.Dir, "dump")), mebibytes(len(dump))
		if err := os.WriteFile(args[2], []byte(dump), 0o600); err != nil {
			return cost, "", err
		}
	}
	var output strings.Builder
	cmd := sb.Command(ctx, binary, args...)
	cmd.Stdout, cmd.Stderr = &output, os.Stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return cost, "", err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	// The kernel's figure for an ended child includes this process's memory at the fork, so read the child's own.
	for tick := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-tick:
			used, _ := usageOf(cmd.Process.Pid) // It fails once the child has ended.
			cost.peakMemory = max(cost.peakMemory, used.peakMemory)
		case err := <-ended:
			cost.elapsed = time.Since(start)
			cost.removable = regexp.MustCompile(`(?m)^(\d+ of \d+|No node)`).FindString(output.String())
			return cost, input, err
		}
	}
}
