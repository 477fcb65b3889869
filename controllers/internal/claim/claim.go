// Package claim is the ownership record on a Node. Holders say what they need, and the node's marks follow from
// that. The record travels in the same write as the marks, so Sluice undoes what it did and nothing else.
package claim

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

const formatVersion = 1

// Kind is the kind of object that holds a node.
type Kind string

const (
	NodeDrain       Kind = "NodeDrain"
	ScaleDownPolicy Kind = "ScaleDownPolicy"
)

// Stage is what a holder is doing with a node.
type Stage string

const (
	// Queued only steers pods away. The node is still in service.
	Queued Stage = "Queued"
	// Tainted has taken the node and is checking it.
	Tainted Stage = "Tainted"
	// Working has cordoned the node and is emptying or deleting it.
	Working Stage = "Working"
	// Resting keeps the node cordoned, and shares it.
	Resting Stage = "Resting"
)

// Exclusive reports whether only one holder may be at this stage.
func (s Stage) Exclusive() bool { return s == Tainted || s == Working }

// Cordoned reports whether a holder at this stage has seen to it that the node is cordoned.
func (s Stage) Cordoned() bool { return s == Working || s == Resting }

// Holder is one object's stake in a node.
type Holder struct {
	Kind  Kind      `json:"kind"`
	Name  string    `json:"name"`
	UID   types.UID `json:"uid"`
	Stage Stage     `json:"stage"`
	// Since is when the holder took the node.
	Since metav1.Time `json:"since,omitzero"`
	// Drained says that a resting holder has emptied the node.
	Drained bool `json:"drained,omitempty"`
	// HoldAutoscalers asks for the annotations that keep autoscalers from removing the node.
	HoldAutoscalers bool `json:"holdAutoscalers,omitempty"`
	// LeaveLoadBalancers asks for the label that takes the node out of load balancers.
	LeaveLoadBalancers bool `json:"leaveLoadBalancers,omitempty"`
}

// Claim is the content of the annotation.
type Claim struct {
	Version int      `json:"version"`
	Holders []Holder `json:"holders"`
	// Cordoned says that the cordon is Sluice's.
	Cordoned bool `json:"cordoned,omitempty"`
	// Borrowed has the keys of other tools that Sluice set, each with the value it replaced, or null.
	Borrowed map[string]*string `json:"borrowed,omitempty"`
}

// Read returns a node's claim, which is empty if it has none.
func Read(node *corev1.Node) (Claim, error) {
	text, ok := node.Annotations[v1alpha1.ClaimAnnotation]
	if !ok {
		return Claim{Version: formatVersion}, nil
	}
	var c Claim
	err := json.Unmarshal([]byte(text), &c)
	if err == nil {
		err = c.validate()
	}
	if err != nil {
		return Claim{}, fmt.Errorf("annotation %s on node %s cannot be read (%w); remove it once nothing should hold the node",
			v1alpha1.ClaimAnnotation, node.Name, err)
	}
	return c, nil
}

func (c Claim) validate() error {
	if c.Version != formatVersion {
		return fmt.Errorf("it has format version %d, and this release reads %d", c.Version, formatVersion)
	}
	for _, h := range c.Holders {
		if h.UID == "" || !slices.Contains([]Stage{Queued, Tainted, Working, Resting}, h.Stage) {
			return fmt.Errorf("holder %q lacks a UID or a known stage", h.Name)
		}
	}
	return nil
}

// Holder returns the holder with this UID. Its stage is empty if there is none.
func (c Claim) Holder(uid types.UID) Holder {
	return c.find(func(h Holder) bool { return h.UID == uid })
}

// Worker returns the holder that has the node to itself. Its stage is empty if there is none.
func (c Claim) Worker() Holder {
	return c.find(func(h Holder) bool { return h.Stage.Exclusive() })
}

// Taker returns a holder that has taken the node out of service. Its stage is empty if there is none.
func (c Claim) Taker() Holder {
	return c.find(func(h Holder) bool { return h.Stage != Queued })
}

// Progress is what the conditions of a node that nobody is working on should say.
func (c Claim) Progress() Progress {
	if c.any(func(h Holder) bool { return h.Drained }) {
		return Drained
	}
	return NoProgress
}

func (c Claim) find(match func(Holder) bool) Holder {
	if i := slices.IndexFunc(c.Holders, match); i >= 0 {
		return c.Holders[i]
	}
	return Holder{}
}

func (c Claim) any(match func(Holder) bool) bool { return slices.ContainsFunc(c.Holders, match) }
