package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// refinerDefaults are the keys of node-refiner's ConfigMap, with what it does when one is absent.
var refinerDefaults = map[string]string{
	"drainer_enabled": "true", "time_gap": "10", "time_since_last_addition": "60",
	"excess_nodes_threshold": "2", "minimum_nodes": "3", "minimum_non_tainted_nodes": "3",
}

func isRefiner(name string, data map[string]string) bool {
	return name == "node-refiner-cm" || slices.ContainsFunc(slices.Collect(maps.Keys(data)), func(key string) bool { return refinerDefaults[key] != "" })
}

func importRefiner(data map[string]string) (*imported, error) {
	// node-refiner takes one node at a time, as soon as its gaps have passed, and gives a pod 8 minutes at most.
	i := &imported{tool: "node-refiner", spec: v1alpha1.ScaleDownPolicySpec{MaxNodesPerRound: new(intstr.FromInt(1)), UnneededFor: "0s"}}
	i.spec.Drain.Eviction.MaxGracePeriod = "8m"
	settings := maps.Clone(refinerDefaults)
	maps.Copy(settings, data)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if err := i.setRefiner(key, settings[key]); err != nil {
			return nil, fmt.Errorf("%s is %q: %w", key, settings[key], err)
		}
	}
	i.note("node-refiner checks its minimums before a removal and so may end one below them; here they hold afterwards")
	i.note("node-refiner evicts every pod of a node; here a node stays unless all its pods can move safely and fit elsewhere")
	return i, nil
}

func (i *imported) setRefiner(key, value string) (err error) {
	switch spec := &i.spec; key {
	case "drainer_enabled":
		spec.Enabled = new(false)
		*spec.Enabled, err = parseBool(value)
	case "time_gap":
		spec.Cooldown.AfterScaleDown, err = parseUnits(value, time.Minute)
		spec.Cooldown.AfterFailure = spec.Cooldown.AfterScaleDown
	case "time_since_last_addition":
		spec.Cooldown.AfterNodeAdded, err = parseUnits(value, time.Minute)
	case "excess_nodes_threshold":
		spec.ExcessNodesThreshold = new(0.0)
		*spec.ExcessNodesThreshold, err = parseNumber(value, maxCount)
	case "minimum_nodes":
		spec.MinNodes = new(int32(0))
		*spec.MinNodes, err = parseCount(value, 0, maxCount)
	case "minimum_non_tainted_nodes":
		spec.MinUntaintedNodes = new(int32(0))
		*spec.MinUntaintedNodes, err = parseCount(value, 0, maxCount)
	default:
		i.note("%q is not carried over: node-refiner does not read it either", key)
	}
	return err
}
