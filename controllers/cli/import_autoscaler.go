package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// autoscalerDefaults are the flags of Cluster Autoscaler 1.34 that a policy has a field for, with their defaults.
var autoscalerDefaults = map[string]string{
	"scale-down-enabled":                    "true",
	"scale-down-delay-after-add":            "10m",
	"scale-down-delay-after-delete":         "0s",
	"scale-down-delay-after-failure":        "3m",
	"scale-down-unneeded-time":              "10m",
	"scale-down-unready-time":               "20m",
	"scale-down-utilization-threshold":      "0.5",
	"max-total-unready-percentage":          "45",
	"max-scale-down-parallelism":            "10",
	"max-drain-parallelism":                 "1",
	"max-graceful-termination-sec":          "600",
	"drain-priority-config":                 "",
	"daemonset-eviction-for-occupied-nodes": "true",
	"skip-nodes-with-local-storage":         "true",
	"skip-nodes-with-system-pods":           "true",
}

// autoscalerLosses are the flags that bear on scaling down and that a policy has no field for.
var autoscalerLosses = map[string]string{
	"nodes":                                         "a policy has one floor, minNodes; write a policy for each group",
	"node-group-auto-discovery":                     "a policy picks its nodes by label, and has one floor, minNodes",
	"cloud-provider":                                "emptied nodes stay cordoned; to delete their machines, set drain.action: Delete and drain.deletion.provider",
	"cores-total":                                   "a policy's floors count nodes",
	"memory-total":                                  "a policy's floors count nodes",
	"gpu-total":                                     "a policy's floors count nodes",
	"node-deletion-delay-timeout":                   "it is drain.deletion.hookTimeout, which only drain.action: Delete takes",
	"node-deletion-batcher-interval":                "it is drain.deletion.batchInterval, which only drain.action: Delete takes",
	"scale-down-gpu-utilization-threshold":          "give the GPU nodes a policy of their own",
	"scale-down-unready-enabled":                    "to keep unready nodes, raise unreadyFor",
	"scale-down-delay-type-local":                   "each policy has its own cooldowns",
	"ok-total-unready-count":                        "maxUnreadyNodes is a number or a percentage, not both",
	"ignore-daemonsets-utilization":                 "utilization counts every pod",
	"ignore-mirror-pods-utilization":                "utilization counts every pod",
	"expendable-pods-priority-cutoff":               "every pod that moves needs room, whatever its priority",
	"daemonset-eviction-for-empty-nodes":            "drain.eviction.daemonSetPods covers empty and occupied nodes alike",
	"skip-nodes-with-custom-controller-pods":        "a pod with a controller of any kind may move",
	"blocking-system-pod-distruption-timeout":       "a system-critical pod without a budget keeps its node for good",
	"min-replica-count":                             "drain.eviction.availability keeps small workloads serving",
	"max-pod-eviction-time":                         "drain.nodeTimeout bounds the whole node instead",
	"max-empty-bulk-delete":                         "it is gone from Cluster Autoscaler; use --max-scale-down-parallelism",
	"cordon-node-before-terminating":                "nodes are always cordoned",
	"node-delete-delay-after-taint":                 "a node is checked again as soon as its taint is seen",
	"dynamic-node-delete-delay-after-taint-enabled": "a node is checked again as soon as its taint is seen",
	"max-bulk-soft-taint-count":                     "the bound on soft taints is fixed",
	"max-bulk-soft-taint-time":                      "the bound on soft taints is fixed",
	"node-deletion-candidate-ttl":                   "the policy's status keeps its timers across restarts",
	"scan-interval":                                 "a policy plans when the cluster changes",
	"unremovable-node-recheck-timeout":              "a policy plans when the cluster changes",
	"scale-down-non-empty-candidates-count":         "every node is a candidate",
	"scale-down-candidates-pool-ratio":              "every node is a candidate",
	"scale-down-candidates-pool-min-count":          "every node is a candidate",
	"scale-down-simulation-timeout":                 "every node is a candidate",
}

func importAutoscaler(args []string) (*imported, error) {
	given, err := splitFlags(args)
	if err != nil {
		return nil, err
	}
	if _, capped := given["max-graceful-termination-sec"]; capped && given["drain-priority-config"] != "" {
		return nil, errors.New("--drain-priority-config and --max-graceful-termination-sec exclude each other, in Cluster Autoscaler too")
	}
	// Cluster Autoscaler keeps no node spare.
	i := &imported{tool: "cluster-autoscaler", spec: v1alpha1.ScaleDownPolicySpec{ExcessNodesThreshold: new(0.0)}}
	settings := maps.Clone(autoscalerDefaults)
	maps.Copy(settings, given)
	var others []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if _, carried := autoscalerDefaults[name]; carried {
			if err := i.setAutoscaler(name, settings[name]); err != nil {
				return nil, fmt.Errorf("--%s is %q: %w", name, settings[name], err)
			}
		} else if why := autoscalerLosses[name]; why != "" {
			i.note("--%s is not carried over: %s", name, why)
		} else {
			others = append(others, "--"+name)
		}
	}
	if len(i.spec.Drain.Eviction.PriorityBands) > 0 {
		i.spec.Drain.Eviction.MaxGracePeriod = ""
	}
	for names := range slices.Chunk(others, 6) {
		i.note("not carried over, and not known to bear on scaling down: %s", strings.Join(names, ", "))
	}
	i.note("the node groups' minimum sizes are not known here, so minNodes, minUntaintedNodes and minNodesPerZone have their defaults")
	i.note("lone replicas without a twin and running Jobs keep their nodes; to evict them, set drain.eviction.lonePods and jobPods to Evict")
	return i, nil
}

// splitFlags returns the last value of each flag. One that stands alone is "true".
func splitFlags(args []string) (map[string]string, error) {
	flags := map[string]string{}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !strings.HasPrefix(arg, "-") || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fmt.Errorf("%q is not a flag; write each as --name=value", arg)
		}
		// Cluster Autoscaler's parser takes underscores for dashes, and never gives a boolean the next word.
		name = strings.ReplaceAll(name, "_", "-")
		if !hasValue {
			if value = "true"; autoscalerDefaults[name] != "true" && len(args) > 0 && !strings.HasPrefix(args[0], "--") {
				value, args = args[0], args[1:]
			}
		}
		flags[name] = value
	}
	return flags, nil
}

func (i *imported) setAutoscaler(name, value string) (err error) {
	spec, eviction := &i.spec, &i.spec.Drain.Eviction
	switch name {
	case "scale-down-enabled":
		spec.Enabled = new(false)
		if *spec.Enabled, err = parseBool(value); !*spec.Enabled {
			i.note("enabled is false, as --scale-down-enabled is; set it to true for Sluice to take over")
		}
	case "scale-down-delay-after-add":
		spec.Cooldown.AfterNodeAdded, err = parseDuration(value)
	case "scale-down-delay-after-delete":
		spec.Cooldown.AfterScaleDown, err = parseDuration(value)
	case "scale-down-delay-after-failure":
		spec.Cooldown.AfterFailure, err = parseDuration(value)
	case "scale-down-unneeded-time":
		spec.UnneededFor, err = parseDuration(value)
	case "scale-down-unready-time":
		spec.UnreadyFor, err = parseDuration(value)
	case "scale-down-utilization-threshold":
		spec.UtilizationThreshold, err = i.percentage(name, value, 1)
	case "max-total-unready-percentage":
		spec.MaxUnreadyNodes, err = i.percentage(name, value, 100)
	case "max-scale-down-parallelism":
		spec.MaxEmptyNodesPerRound, err = parseRoundSize(value)
	case "max-drain-parallelism":
		spec.MaxNodesPerRound, err = parseRoundSize(value)
	case "max-graceful-termination-sec":
		eviction.MaxGracePeriod, err = parseGrace(value)
	case "drain-priority-config":
		eviction.PriorityBands, err = parseBands(value)
	case "daemonset-eviction-for-occupied-nodes":
		eviction.DaemonSetPods, err = parseTreatment(value, v1alpha1.Evict, v1alpha1.Leave)
	case "skip-nodes-with-local-storage":
		eviction.LocalStorage, err = parseTreatment(value, v1alpha1.Block, v1alpha1.Evict)
	case "skip-nodes-with-system-pods":
		if eviction.SystemCritical, err = parseTreatment(value, v1alpha1.IfBudgeted, v1alpha1.Evict); eviction.SystemCritical == v1alpha1.IfBudgeted {
			i.note("systemCritical protects pods with a system priority class, where --skip-nodes-with-system-pods protects all of kube-system")
		}
	}
	return err
}

// percentage reads a share of whole, and rounds it to what a policy takes.
func (i *imported) percentage(name, text string, whole float64) (*intstr.IntOrString, error) {
	share, err := parseNumber(text, whole)
	exact := share / whole * 100
	percent := max(math.Round(exact), 1)
	if math.Abs(percent-exact) > 1e-9 {
		i.note("--%s=%s became %.0f%%: a policy takes whole percentages from 1%%", name, text, percent)
	}
	return new(intstr.FromString(fmt.Sprintf("%.0f%%", percent))), err
}

func parseRoundSize(text string) (*intstr.IntOrString, error) {
	n, err := parseCount(text, 1, v1alpha1.MaxNodesPerDrain)
	return new(intstr.FromInt32(n)), err
}

func parseTreatment(text string, ifTrue, ifFalse v1alpha1.Treatment) (v1alpha1.Treatment, error) {
	if yes, err := parseBool(text); err != nil || !yes {
		return ifFalse, err
	}
	return ifTrue, nil
}

// parseGrace reads seconds. To Cluster Autoscaler, zero means no cap.
func parseGrace(text string) (v1alpha1.Duration, error) {
	grace, err := parseUnits(text, time.Second)
	if grace == "0s" {
		return "", err
	}
	return grace, err
}

func parseBands(text string) ([]v1alpha1.PriorityBand, error) {
	const maxBands = 16
	if text == "" {
		return nil, nil
	}
	pairs := strings.Split(text, ",")
	if len(pairs) > maxBands {
		return nil, fmt.Errorf("a policy takes %d bands at most", maxBands)
	}
	var bands []v1alpha1.PriorityBand
	for _, pair := range pairs {
		priorityText, seconds, _ := strings.Cut(pair, ":")
		priority, priorityErr := parseCount(priorityText, math.MinInt32, math.MaxInt32)
		grace, graceErr := parseGrace(seconds)
		if priorityErr != nil || graceErr != nil {
			return nil, fmt.Errorf("%q is not priority:seconds; write whole numbers with no spaces, such as 0:60,1000:300", pair)
		}
		if slices.ContainsFunc(bands, func(b v1alpha1.PriorityBand) bool { return b.Priority == priority }) {
			return nil, fmt.Errorf("priority %d has two bands; keep one", priority)
		}
		bands = append(bands, v1alpha1.PriorityBand{Priority: priority, GracePeriod: grace})
	}
	slices.SortFunc(bands, func(a, b v1alpha1.PriorityBand) int { return cmp.Compare(a.Priority, b.Priority) })
	return bands, nil
}
