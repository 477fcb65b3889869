package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

type dryRun string

const (
	dryRunNone   dryRun = "none"
	dryRunClient dryRun = "client"
	dryRunServer dryRun = "server"
)

// drainFlags are the flags of drain that make up the NodeDrain.
type drainFlags struct {
	set *pflag.FlagSet
	// given holds the flags whose values go into a spec as they are.
	given    v1alpha1.NodeDrainSpec
	deletion v1alpha1.Deletion

	name, maxConcurrent               string
	dryRun                            dryRun
	nodeTimeout                       time.Duration
	gracePeriod, skipWaitForDelete    int
	force, deleteEmptyDir             bool
	ignoreDaemonSets, disableEviction bool
}

func (f *drainFlags) addTo(cmd *cobra.Command) {
	f.set, f.given.Action, f.dryRun = cmd.Flags(), v1alpha1.ActionDrain, dryRunNone
	set, spec := f.set, &f.given
	set.VarP(selectorFlag{&spec.NodeSelector}, "selector", "l", "Drain the nodes with these labels")
	set.StringVar(&f.name, "name", "", "The NodeDrain's name. By default it is made from the action and the first node")
	set.StringVar(&spec.Reason, "reason", "", "Why, for whoever finds the nodes cordoned")
	choiceFlag(cmd, &spec.Action, "action", "", "How far to go", v1alpha1.ActionCordon, v1alpha1.ActionDrain, v1alpha1.ActionDelete)
	set.StringVar(&f.maxConcurrent, "max-concurrent", "1", "Nodes in progress at once: a number or a percentage")
	set.DurationVar(&f.nodeTimeout, "node-timeout", v1alpha1.DefaultNodeTimeout, "Fail a node whose pods take longer than this to leave")
	choiceFlag(cmd, &spec.OnFailure, "on-failure", "", "What becomes of a node that fails", v1alpha1.OnFailureHold, v1alpha1.OnFailureRelease)
	choiceFlag(cmd, &spec.Placement, "placement", "", "Whether pods must be proven to fit elsewhere", v1alpha1.PlacementWarn, v1alpha1.PlacementRequire)
	choiceFlag(cmd, &spec.Eviction.Availability, "availability", "", "How workloads are kept serving",
		v1alpha1.AvailabilitySurge, v1alpha1.AvailabilityKeepOne, v1alpha1.AvailabilityBudgetsOnly)
	set.Var(selectorFlag{&spec.Eviction.WaitFor}, "wait-for", "Let the pods with these labels finish")
	set.Var(selectorFlag{&spec.Eviction.EvictLast}, "evict-last", "Keep the pods with these labels until the others are gone")
	choiceFlag(cmd, &f.deletion.Provider.Type, "provider", "", "Who owns the machines, for --action=Delete",
		v1alpha1.ProviderNodeObject, v1alpha1.ProviderClusterAPI, v1alpha1.ProviderAWS, v1alpha1.ProviderAzure, v1alpha1.ProviderGCE)
	set.StringVar(&f.deletion.Provider.SecretName, "provider-secret", "", "The Secret, in the manager's namespace, with the provider's credentials")
	set.BoolVar(&f.deletion.Replace, "replace", false, "Have the group make a new machine for each one deleted")

	// The rest are kubectl drain's.
	choiceFlag(cmd, &f.dryRun, "dry-run", "", "Ask the manager what would happen (server), or print the NodeDrain (client)", dryRunNone, dryRunServer, dryRunClient)
	set.Lookup("dry-run").NoOptDefVal = string(dryRunServer)
	set.BoolVar(&f.force, "force", false, "Evict pods that have no controller to bring them back")
	set.BoolVar(&f.deleteEmptyDir, "delete-emptydir-data", false, "Evict pods with data on the node's disk, which is lost")
	set.IntVar(&f.gracePeriod, "grace-period", -1, "Give each pod at most this many seconds to stop. Negative means the pod's own")
	set.Var(selectorFlag{&spec.Eviction.PodSelector}, "pod-selector", "Evict only the pods with these labels")
	set.BoolVar(&f.ignoreDaemonSets, "ignore-daemonsets", true, "")
	set.BoolVar(&f.disableEviction, "disable-eviction", false, "")
	set.IntVar(&f.skipWaitForDelete, "skip-wait-for-delete-timeout", 0, "")
	set.Int("chunk-size", 0, "")
	for _, name := range []string{"ignore-daemonsets", "disable-eviction", "skip-wait-for-delete-timeout", "chunk-size"} {
		set.Lookup(name).Hidden = true
	}
}

// check refuses what has no safe meaning, and says what to do instead.
func (f *drainFlags) check(nodes []string) error {
	deletes := f.given.Action == v1alpha1.ActionDelete
	switch {
	case (len(nodes) > 0) == (f.given.NodeSelector != nil):
		return usagef("name the nodes, or pass --selector, but not both")
	case len(nodes) > v1alpha1.MaxNodesPerDrain:
		return usagef("a drain takes %d nodes at most; split these %d", v1alpha1.MaxNodesPerDrain, len(nodes))
	case f.disableEviction:
		return usagef("--disable-eviction is refused: it would bypass disruption budgets, which Sluice never does. The drain names each budget that is in the way; change that budget, or delete the pod yourself")
	case f.skipWaitForDelete > 0:
		return usagef("--skip-wait-for-delete-timeout is refused: it would call a node drained while its pods may still run. Sluice stops waiting for pods on an unreachable node by itself; bound other waits with --node-timeout")
	case f.gracePeriod == 0:
		return usagef("--grace-period=0 is refused: it removes a pod's object while its containers may still run. The shortest safe value is 1")
	case !f.ignoreDaemonSets:
		return usagef("--ignore-daemonsets=false is refused: DaemonSet pods never block a drain. To evict them last, apply a NodeDrain with eviction.daemonSetPods: Evict")
	case f.gracePeriod > int(maxDuration/time.Second):
		return usagef("--grace-period takes %d seconds at most; leave it out for each pod's own", maxDuration/time.Second)
	case f.nodeTimeout < time.Millisecond || f.nodeTimeout > maxDuration:
		return usagef("--node-timeout must be above zero, and %s at most", shortDuration(maxDuration))
	case deletes && f.deletion.Provider.Type == "":
		return usagef("--action=Delete needs --provider: NodeObject, ClusterAPI, AWS, Azure or GCE")
	case !deletes && f.deletion != v1alpha1.Deletion{}:
		return usagef("--provider, --provider-secret and --replace are only for --action=Delete")
	}
	return nil
}

// target returns the part of the spec that cannot change later: which nodes, and what becomes of them.
func (f *drainFlags) target(nodes []string, now time.Time) v1alpha1.NodeDrainSpec {
	spec := v1alpha1.NodeDrainSpec{Action: f.given.Action, NodeSelector: f.given.NodeSelector, DryRun: f.dryRun == dryRunServer}
	for _, node := range nodes {
		if name := v1alpha1.NodeName(nodeName(node)); !slices.Contains(spec.NodeNames, name) {
			spec.NodeNames = append(spec.NodeNames, name)
		}
	}
	if spec.Action == v1alpha1.ActionDelete {
		spec.Deletion = new(f.deletion)
		if spec.NodeSelector != nil {
			// Creation times are whole seconds, and a node from this very second is meant too.
			spec.CreatedBefore = v1alpha1.TimestampOf(now.Add(time.Second))
		}
	}
	return spec
}

// tune writes the flags that were given into a spec, and leaves the rest as it is.
func (f *drainFlags) tune(spec *v1alpha1.NodeDrainSpec) {
	evictIf := map[bool]v1alpha1.Treatment{true: v1alpha1.Evict, false: v1alpha1.Block}
	f.set.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "reason":
			spec.Reason = f.given.Reason
		case "max-concurrent":
			spec.MaxConcurrent = new(intstr.Parse(f.maxConcurrent))
		case "node-timeout":
			spec.NodeTimeout = v1alpha1.DurationOf(f.nodeTimeout)
		case "on-failure":
			spec.OnFailure = f.given.OnFailure
		case "placement":
			spec.Placement = f.given.Placement
		case "availability":
			spec.Eviction.Availability = f.given.Eviction.Availability
		case "wait-for":
			spec.Eviction.WaitFor = f.given.Eviction.WaitFor
		case "evict-last":
			spec.Eviction.EvictLast = f.given.Eviction.EvictLast
		case "pod-selector":
			spec.Eviction.PodSelector = f.given.Eviction.PodSelector
		case "force":
			spec.Eviction.BarePods = evictIf[f.force]
		case "delete-emptydir-data":
			spec.Eviction.LocalStorage = evictIf[f.deleteEmptyDir]
		case "provider-secret":
			if spec.Deletion != nil {
				spec.Deletion.Provider.SecretName = f.deletion.Provider.SecretName
			}
		case "grace-period":
			spec.Eviction.MaxGracePeriod = ""
			if f.gracePeriod > 0 {
				spec.Eviction.MaxGracePeriod = v1alpha1.DurationOf(time.Duration(f.gracePeriod) * time.Second)
			}
		}
	})
}
