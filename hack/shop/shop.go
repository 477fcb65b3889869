// Package shop is the small cluster behind `make demo` and `make sandbox`.
package shop

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/sandbox"
)

func objects() []client.Object {
	node := func(name, pool, zone string) client.Object {
		return sandbox.Node(name).Label("pool", pool).Zone(zone).Obj()
	}
	return []client.Object{
		node("old-1", "old", "a"), node("old-2", "old", "b"),
		node("new-1", "new", "a"), node("new-2", "new", "b"), node("new-3", "new", "c"),
		sandbox.Deployment("web").Requests("2", "4Gi").On("old-1", "old-2").Replicas(4).Obj(),
		sandbox.Budget("web").MaxUnavailable(1).Obj(), sandbox.Service("web"),
		// kubectl drain would wait for ever on this one.
		sandbox.Deployment("checkout").Requests("1", "2Gi").On("old-1").Obj(),
		sandbox.Budget("checkout").MinAvailable(1).Obj(), sandbox.Service("checkout"),
		sandbox.StatefulSet("db").Requests("4", "16Gi").On("old-2", "new-1", "new-2").Obj(),
		sandbox.Budget("db").MaxUnavailable(1).Obj(),
	}
}

// Main starts the cluster with a manager, calls use, and stops everything. An interrupt ends use's context.
func Main(use func(context.Context, *sandbox.Sandbox) error) {
	if err := run(use); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(use func(context.Context, *sandbox.Sandbox) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fmt.Println("Starting a Kubernetes control plane with simulated kubelets, and Sluice.")
	sb, err := sandbox.Start(ctx, sandbox.Options{Delays: sandbox.Delays{Start: time.Second, Stop: 200 * time.Millisecond}})
	if err != nil {
		return err
	}
	defer sb.Stop()
	if err := sb.Install(ctx); err != nil {
		return err
	}
	if _, err := sb.StartManager(ctx, sandbox.ManagerOptions{}); err != nil {
		return err
	}
	if err := sb.Run(ctx, objects()...); err != nil {
		return err
	}
	return use(ctx, sb)
}
