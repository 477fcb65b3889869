package claim

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Hold returns a copy of the node on which the holder stands as given, with the marks that go with that.
func Hold(node *corev1.Node, holder Holder) (*corev1.Node, error) {
	c, err := Read(node)
	if err != nil {
		return nil, err
	}
	if worker := c.Worker(); holder.Stage.Exclusive() && worker.Stage != "" && worker.UID != holder.UID {
		return nil, fmt.Errorf("%s %s is working on node %s", worker.Kind, worker.Name, node.Name)
	}
	node = node.DeepCopy()
	// Only a holder that arrives at a cordoned stage cordons. Anything else would fight whoever uncordoned.
	if holder.Stage.Cordoned() && !c.Holder(holder.UID).Stage.Cordoned() && !node.Spec.Unschedulable {
		node.Spec.Unschedulable, c.Cordoned = true, true
	}
	if i := slices.IndexFunc(c.Holders, func(h Holder) bool { return h.UID == holder.UID }); i >= 0 {
		c.Holders[i] = holder
	} else {
		c.Holders = append(c.Holders, holder)
	}
	return c.mark(node), nil
}

// Release returns a copy of the node without the holders that have these UIDs, and without the marks that only
// they needed. With keepCordon the cordon stays, as if someone else had set it.
func Release(node *corev1.Node, keepCordon bool, uids ...types.UID) (*corev1.Node, error) {
	c, err := Read(node)
	if err != nil {
		return nil, err
	}
	c.Holders = slices.DeleteFunc(c.Holders, func(h Holder) bool {
		leaves := slices.Contains(uids, h.UID)
		if leaves && keepCordon && h.Stage.Cordoned() {
			c.Cordoned = false
		}
		return leaves
	})
	return c.mark(node.DeepCopy()), nil
}

// mark makes the node's marks, and its annotation, agree with the holders.
func (c Claim) mark(node *corev1.Node) *corev1.Node {
	if c.Cordoned && !c.any(func(h Holder) bool { return h.Stage.Cordoned() }) {
		node.Spec.Unschedulable = false
	}
	c.Cordoned = c.Cordoned && node.Spec.Unschedulable

	setTaint(node, v1alpha1.DrainingTaint, corev1.TaintEffectNoSchedule, c.Worker().Stage != "")
	setTaint(node, v1alpha1.UnneededTaint, corev1.TaintEffectPreferNoSchedule, len(c.Holders) > 0 && c.Taker().Stage == "")

	hold := c.any(func(h Holder) bool { return h.HoldAutoscalers })
	c.borrow(&node.Annotations, v1alpha1.ScaleDownDisabledAnnotation, hold, func(value string) bool { return value == "true" })
	c.borrow(&node.Annotations, v1alpha1.DoNotDisruptAnnotation, hold, func(value string) bool { return value == "true" })
	c.borrow(&node.Labels, corev1.LabelNodeExcludeBalancers, c.any(func(h Holder) bool { return h.LeaveLoadBalancers }),
		func(value string) bool { return value != "false" })

	if len(c.Holders) == 0 {
		delete(node.Annotations, v1alpha1.ClaimAnnotation)
		return node
	}
	text, _ := json.Marshal(c) // Strings, booleans and times always encode.
	set(&node.Annotations, v1alpha1.ClaimAnnotation, string(text))
	return node
}

func setTaint(node *corev1.Node, key string, effect corev1.TaintEffect, wanted bool) {
	ours := func(t corev1.Taint) bool { return t.Key == key }
	if !wanted {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, ours)
	} else if !slices.ContainsFunc(node.Spec.Taints, ours) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: effect})
	}
}

// borrow sets another tool's key to "true" while it is wanted and does not already say so. Afterwards it puts back
// what was there, unless someone has written another value meanwhile.
func (c *Claim) borrow(in *map[string]string, key string, wanted bool, saysSo func(string) bool) {
	value, present := (*in)[key]
	before, ours := c.Borrowed[key]
	switch {
	case wanted && !ours && (!present || !saysSo(value)):
		if present {
			before = &value
		}
		set(&c.Borrowed, key, before)
		set(in, key, "true")
	case !wanted && ours:
		delete(c.Borrowed, key)
		if value == "true" && before != nil {
			(*in)[key] = *before
		} else if value == "true" {
			delete(*in, key)
		}
	}
}

func set[V string | *string](in *map[string]V, key string, value V) {
	if *in == nil {
		*in = map[string]V{}
	}
	(*in)[key] = value
}
