package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
)

type planner struct {
	cmd                    *cobra.Command
	source                 *source
	format                 format
	policyName, policyFile string
	selector               *v1alpha1.Selector
	minNodes               int32
	excessNodes            float64
}

func planCommand() *cobra.Command {
	p := &planner{}
	p.cmd = &cobra.Command{
		Use:   "plan",
		Short: "Show which nodes could go, and why each other node stays",
		Long: `Show what a ScaleDownPolicy would come to once all its waits are over. It only reads, and needs nothing
installed in the cluster. To plan away from the cluster, pass -f the output of

  ` + dumpCommand,
		Example: `  sluice plan
  sluice plan -l pool=workers --min-nodes 1 --excess-nodes 0
  sluice plan -f cluster.json --policy-file policy.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return p.run() },
	}
	p.source = sourceOf(p.cmd)
	formatFlag(p.cmd, &p.format)
	set := p.cmd.Flags()
	set.VarP(selectorFlag{&p.selector}, "selector", "l", "The nodes that may go. By default all but the control plane")
	set.Int32Var(&p.minNodes, "min-nodes", v1alpha1.DefaultMinNodes, "Keep this many of them: minNodes and minUntaintedNodes")
	set.Float64Var(&p.excessNodes, "excess-nodes", v1alpha1.DefaultExcessNodesThreshold, "Remove a node only while this many are spare")
	set.StringVar(&p.policyName, "policy", "", "Start from the cluster's ScaleDownPolicy with this name")
	set.StringVar(&p.policyFile, "policy-file", "", "Start from the ScaleDownPolicy in this file; - is standard input")
	p.cmd.MarkFlagsMutuallyExclusive("policy", "policy-file")
	return p.cmd
}

func (p *planner) run() error {
	switch {
	case p.minNodes < 0 || p.minNodes > maxCount || !(p.excessNodes >= 0 && p.excessNodes <= maxCount):
		return usagef("--min-nodes and --excess-nodes take a number from 0 to %d", maxCount)
	case p.policyFile == "-" && slices.Contains(p.source.files, "-"):
		return usagef("standard input can hold the dump or the policy, not both")
	}
	policy, err := readPolicy(p.policyFile, p.cmd.InOrStdin())
	if err != nil {
		return err
	}
	snap, err := p.source.load(p.cmd)
	if err != nil {
		return err
	}
	if p.policyName != "" {
		if policy = cluster.Get[*v1alpha1.ScaleDownPolicy](snap.view, "", p.policyName).DeepCopy(); policy == nil {
			return fmt.Errorf("there is no ScaleDownPolicy %s; for one in a file, write --policy-file", p.policyName)
		}
	}
	p.tune(&policy.Spec)
	plan, err := surplus.Make(snap.view, policy, time.Now(), surplus.Options{IgnoreWaits: true})
	if err != nil {
		return err
	}
	if len(plan.Nodes) == 0 {
		return fmt.Errorf("the selector matches none of the cluster's %d nodes", snap.count["Node"])
	}
	outlook := outlookOf(snap.view, plan)
	if p.format != "" {
		return p.format.print(p.cmd.OutOrStdout(), outlook)
	}
	outlook.print(p.cmd.OutOrStdout())
	return nil
}

func (p *planner) tune(spec *v1alpha1.ScaleDownPolicySpec) {
	if p.selector != nil {
		spec.NodeSelector = *p.selector
	}
	if p.cmd.Flags().Changed("min-nodes") {
		spec.MinNodes, spec.MinUntaintedNodes = &p.minNodes, &p.minNodes
	}
	if p.cmd.Flags().Changed("excess-nodes") {
		spec.ExcessNodesThreshold = &p.excessNodes
	}
}

// readPolicy returns the policy in a file, or one with the defaults if the path is empty.
func readPolicy(path string, stdin io.Reader) (*v1alpha1.ScaleDownPolicy, error) {
	policy := &v1alpha1.ScaleDownPolicy{}
	if path == "" {
		return policy, nil
	}
	var found atomic.Bool
	err := readFile(path, stdin, func(m manifest) error {
		if m.Kind != "ScaleDownPolicy" {
			return nil
		}
		if found.Swap(true) {
			return errors.New("this is a second ScaleDownPolicy; plan one at a time")
		}
		return yaml.UnmarshalStrict(m.text, policy)
	})
	if err == nil && !found.Load() {
		err = fmt.Errorf("%s has no ScaleDownPolicy", path)
	}
	return policy, err
}
