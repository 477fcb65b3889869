package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var idleFor = flag.Duration("idle-for", time.Minute, "how long the idle scenario measures CPU")

func init() {
	register(scenario{name: "idle", about: "memory and CPU while watching 1,000 nodes and 30,000 pods", slow: true, run: runIdle})
}

// watcher starts a program that plans and removes nothing, and returns its process once it has planned.
type watcher struct {
	name  string
	start func(context.Context, *bench, *sync.WaitGroup) (pid int, err error)
}

func runIdle(ctx context.Context, b *bench) error {
	// Nothing moves here, so only the API server runs, and the objects are written as their controllers would leave
	// them. That fills the cluster in a fraction of the time.
	b.discardCluster()
	defer b.discardCluster()
	var err error
	if b.sandbox, err = sandbox.Start(ctx, sandbox.Options{APIServerOnly: true}); err != nil {
		return err
	}
	f := fleet.Generate(b.random(), fleet.Shape{Nodes: b.scaled(1000), Pods: b.scaled(30000), Load: 0.4})
	prepareForAutoscaler(f.Nodes)
	if err := b.sandbox.Install(ctx); err != nil {
		return err
	}
	pods, err := fill(ctx, b.sandbox, f)
	if err != nil {
		return err
	}
	b.note("Nodes: %d. Pods: %d. Each contender starts on the full cluster and plans, with a wait of a day before any removal.", len(f.Nodes), pods)
	b.table("Contender", "Peak memory, MiB", "Memory at the end, MiB", "Of that not the program file, MiB", "CPU seconds a minute")
	contenders := []watcher{{sluiceDefaults, watchWithPolicy}}
	if *autoscalerPath != "" {
		contenders = append([]watcher{{clusterAutoscaler, watchWithAutoscaler}}, contenders...)
	}
	results := map[string]usage{}
	for _, contender := range contenders {
		if b.wants(contender.name) {
			used, err := measureIdle(ctx, b, contender)
			if err != nil {
				return fmt.Errorf("%s: %w", contender.name, err)
			}
			b.row(contender.name, mebibytes(used.peakMemory), mebibytes(used.memory), mebibytes(used.anonymous), seconds(used.cpu))
			results[contender.name] = used
		}
	}
	if ours, theirs := results[sluiceDefaults], results[clusterAutoscaler]; len(results) == 2 {
		b.atMost("sluice: peak memory, of Cluster Autoscaler's", 100*float64(ours.peakMemory)/float64(theirs.peakMemory), 100.0/3, "%")
		b.atMost("sluice: CPU, of Cluster Autoscaler's", 100*ours.cpu.Seconds()/theirs.cpu.Seconds(), 10, "%")
	}
	return nil
}

// measureIdle returns the CPU as a rate for each minute.
func measureIdle(ctx context.Context, b *bench, contender watcher) (usage, error) {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	pid, err := contender.start(ctx, b, &background)
	if err != nil {
		return usage{}, err
	}
	time.Sleep(*idleFor / 4)
	before, beforeErr := usageOf(pid)
	time.Sleep(*idleFor)
	after, afterErr := usageOf(pid)
	after.cpu = time.Duration(float64(after.cpu-before.cpu) / idleFor.Minutes())
	return after, errors.Join(beforeErr, afterErr)
}

func watchWithAutoscaler(ctx context.Context, b *bench, background *sync.WaitGroup) (int, error) {
	cmd, err := startAutoscaler(ctx, b.sandbox, background, "--scale-down-unneeded-time=24h", "--scale-down-delay-after-add=0s", "--max-bulk-soft-taint-count=0")
	if err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

// watchWithPolicy returns once the whole plan is made and its nodes are tainted.
func watchWithPolicy(ctx context.Context, b *bench, _ *sync.WaitGroup) (int, error) {
	binary, err := imageBinary(ctx)
	if err != nil {
		return 0, err
	}
	manager, err := b.manager(ctx, sandbox.ManagerOptions{Binary: binary})
	if err != nil {
		return 0, err
	}
	policy := fleet.Policy(benchPolicy, v1alpha1.ActionDrain)
	policy.Spec.UnneededFor, policy.Spec.ExcessNodesThreshold, policy.Spec.MaxNodesPerRound = "24h", nil, new(intstr.FromString("10%"))
	if err := b.sandbox.Create(ctx, policy); err != nil {
		return 0, err
	}
	return manager.PID(), sandbox.Await(ctx, func() error {
		time.Sleep(time.Second)
		var nodes corev1.NodeList
		if err := errors.Join(b.sandbox.Client.Get(ctx, client.ObjectKeyFromObject(policy), policy), b.sandbox.Client.List(ctx, &nodes)); err != nil {
			return err
		}
		tainted := 0
		for _, node := range nodes.Items {
			tainted += len(node.Spec.Taints)
		}
		if planned := int(policy.Status.RemovableCount); planned == 0 || tainted != planned {
			return fmt.Errorf("%d nodes are in the plan and %d are tainted: %v", planned, tainted, policy.Status.Conditions)
		}
		return nil
	})
}

// imageBinary builds the program as it is shipped, since its pages count toward its memory.
func imageBinary(ctx context.Context) (string, error) {
	if output, err := exec.CommandContext(ctx, "make", "-C", sandbox.Root(), "image-binary", "ARCH="+runtime.GOARCH).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the image's program: %w\n%s", err, output)
	}
	return filepath.Join(sandbox.Root(), "dist", "linux-"+runtime.GOARCH, "sluice"), nil
}

// fill writes a fleet with its ReplicaSets and its pods, which go round the nodes and are ready.
func fill(ctx context.Context, sb *sandbox.Sandbox, f *fleet.Fleet) (int, error) {
	if err := sandbox.InParallel(f.Nodes, func(node *corev1.Node) error { return sb.Client.Create(ctx, node) }); err != nil {
		return 0, err
	}
	firstNode, replicas, pods := map[string]int{}, map[string]int32{}, 0
	for _, d := range f.Deployments {
		firstNode[d.Name], replicas[d.Name] = pods, *d.Spec.Replicas
		pods += int(*d.Spec.Replicas)
	}
	err := sandbox.InParallel(f.Deployments, func(d *appsv1.Deployment) error {
		if err := sb.Client.Create(ctx, d); err != nil {
			return err
		}
		set := fleet.ReplicaSet(d)
		err := sb.Client.Create(ctx, set)
		for i := 0; err == nil && i < int(*d.Spec.Replicas); i++ {
			pod := fleet.Pod(set, "ReplicaSet", fmt.Sprintf("%s-%05d", set.Name, i), &set.Spec.Template)
			pod.Spec.NodeName = f.Nodes[(firstNode[d.Name]+i)%len(f.Nodes)].Name
			if err = sb.Client.Create(ctx, pod); err == nil {
				pod.Status = runningStatus(pod)
				err = sb.Client.Status().Update(ctx, pod)
			}
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return pods, sandbox.InParallel(f.Budgets, func(budget *policyv1.PodDisruptionBudget) error {
		if err := sb.Client.Create(ctx, budget); err != nil {
			return err
		}
		fleet.Count(budget, replicas[budget.Name])
		return sb.Client.Status().Update(ctx, budget)
	})
}

// runningStatus has what a kubelet reports, since a watcher pays for it whether or not it needs it.
func runningStatus(pod *corev1.Pod) corev1.PodStatus {
	now := pod.CreationTimestamp
	status := corev1.PodStatus{Phase: corev1.PodRunning, QOSClass: pod.Status.QOSClass, StartTime: &now, ContainerStatuses: []corev1.ContainerStatus{{
		Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image, Ready: true, Started: new(true),
		ContainerID: "sandbox://" + string(pod.UID), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
	}}}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	return status
}
