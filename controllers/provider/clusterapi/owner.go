package clusterapi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
)

const (
	kindSet        = "MachineSet"
	kindDeployment = "MachineDeployment"

	// countedAnnotation on an owner lists the UIDs of the Machines for which its replicas have been lowered.
	countedAnnotation = "sluice.dev/removed-machines"
	// fenceAnnotation on an owner changes its resource version, and means nothing else.
	fenceAnnotation = "sluice.dev/fence"
	// ourMark is the value of the delete-machine annotation that tells our marks from those of others.
	ourMark = "sluice"
)

// owner is the MachineDeployment, or lone MachineSet, whose replicas say how many Machines a group has.
type owner struct {
	client.Object
	kind       string
	replicas   int
	rollingOut bool
	machines   []*clusterv1.Machine
	counted    map[types.UID]bool
}

func (o *owner) String() string { return o.kind + " " + cluster.Name(o) }

func (p *Provider) readOwner(ctx context.Context, namespace, setName string, all []clusterv1.Machine) (*owner, error) {
	var set clusterv1.MachineSet
	if err := p.client.Get(ctx, types.NamespacedName{Namespace: namespace, Name: setName}, &set); err != nil {
		return nil, explain("reading MachineSet "+namespace+"/"+setName, err)
	}
	o := &owner{Object: &set, kind: kindSet, replicas: int(ptr.Deref(set.Spec.Replicas, 1)), counted: map[types.UID]bool{}}
	if ref := metav1.GetControllerOf(&set); ref != nil && ref.Kind == kindDeployment {
		var deployment clusterv1.MachineDeployment
		if err := p.client.Get(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Name}, &deployment); err != nil {
			return nil, explain("reading MachineDeployment "+namespace+"/"+ref.Name, err)
		}
		o.Object, o.kind, o.replicas = &deployment, kindDeployment, int(ptr.Deref(deployment.Spec.Replicas, 1))
		o.rollingOut = meta.IsStatusConditionTrue(deployment.Status.Conditions, clusterv1.MachineDeploymentRollingOutCondition)
	}
	for i := range all {
		switch machine := &all[i]; {
		case metav1.IsControlledBy(machine, &set):
			o.machines = append(o.machines, machine)
		case o.kind == kindDeployment && machine.Namespace == namespace && machine.DeletionTimestamp == nil &&
			machine.Labels[clusterv1.MachineDeploymentNameLabel] == o.GetName():
			o.rollingOut = true
		}
	}
	for uid := range strings.FieldsSeq(o.GetAnnotations()[countedAnnotation]) {
		o.counted[types.UID(uid)] = true
	}
	return o, nil
}

// room returns how many Machines the owner can spare, and why lowering its replicas now might take the wrong ones
// or be undone.
func (o *owner) room(parent *clusterv1.Cluster) (spare *int, obstacle string) {
	minimum := 0
	if text, bounded := o.GetAnnotations()[clusterv1.AutoscalerMinSizeAnnotation]; bounded {
		var err error
		if minimum, err = strconv.Atoi(text); err != nil {
			return nil, fmt.Sprintf("annotation %s of %s is not a whole number; correct it", clusterv1.AutoscalerMinSizeAnnotation, o)
		}
		spare = provider.Above(o.replicas, minimum)
	}
	_, paused := o.GetAnnotations()[clusterv1.PausedAnnotation]
	pinned := slices.ContainsFunc(parent.Spec.Topology.Workers.MachineDeployments, func(t clusterv1.MachineDeploymentTopology) bool {
		return t.Replicas != nil && t.Name == o.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
	})
	rival := slices.IndexFunc(o.machines, func(m *clusterv1.Machine) bool { return marked(m) && !ours(m) && m.DeletionTimestamp == nil })
	switch {
	case paused:
		obstacle = fmt.Sprintf("%s is paused; remove its annotation %s", o, clusterv1.PausedAnnotation)
	case pinned:
		obstacle = fmt.Sprintf("the topology of Cluster %s sets the replicas of %s and would restore them; remove replicas there",
			cluster.Name(parent), o)
	case o.rollingOut:
		obstacle = fmt.Sprintf("%s is rolling out, and might shrink another of its MachineSets; wait for the rollout to end", o)
	case rival >= 0:
		obstacle = fmt.Sprintf("someone else has marked Machine %s with %s, and it might go instead; wait for it to go, or remove the mark",
			cluster.Name(o.machines[rival]), clusterv1.DeleteMachineAnnotation)
	}
	return spare, obstacle
}

// shrink marks the members as the first to go, and lowers the replicas for those that have not been counted.
func (p *Provider) shrink(ctx context.Context, members []*member) error {
	o := members[0].owner
	owed := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return o.counted[m.object.UID] })
	provider.Try(owed, func(m *member) error { return p.mark(ctx, m.object, new(ourMark)) })
	owed = slices.DeleteFunc(owed, func(m *member) bool { return m.Err != nil })
	if len(owed) == 0 {
		return nil
	}
	for _, m := range owed {
		o.counted[m.object.UID] = true
	}
	if err := p.clearOldMarks(ctx, o); err != nil {
		return err
	}
	var counted []string
	staying := 0
	for _, machine := range o.machines {
		if o.counted[machine.UID] {
			counted = append(counted, string(machine.UID))
		} else if machine.DeletionTimestamp == nil {
			staying++
		}
	}
	// If someone else has lowered the replicas already, going below the Machines that stay would end one of them.
	replicas := min(o.replicas, max(o.replicas-len(owed), staying))
	err := p.patch(ctx, o.Object, patch{
		Metadata: patchMetadata{
			ResourceVersion: o.GetResourceVersion(),
			Annotations:     map[string]*string{countedAnnotation: new(strings.Join(counted, " ")), fenceAnnotation: nil},
		},
		Spec: &patchSpec{Replicas: replicas},
	})
	return explain("lowering the replicas of "+o.String(), err)
}

// withdraw unmarks the members whose deletion stopped before the replicas were lowered. Their marks would make them
// the victims of someone else's scale-down.
func (p *Provider) withdraw(ctx context.Context, members []*member) {
	stranded := slices.DeleteFunc(slices.Clone(members), func(m *member) bool {
		return m.owner == nil || m.DeletingSince.IsZero() || !ours(m.object) || m.object.DeletionTimestamp != nil || m.owner.counted[m.object.UID]
	})
	for _, group := range provider.GroupBy(stranded, func(m *member) *owner { return m.owner }) {
		provider.Fail(p.fence(ctx, group[0].owner), group...)
		provider.Try(group, func(m *member) error { return p.mark(ctx, m.object, nil) })
	}
}

// fence makes an unanswered request to lower the replicas fail, should it still arrive. With the marks gone it would
// take a Machine that nobody drained.
func (p *Provider) fence(ctx context.Context, o *owner) error {
	version := o.GetResourceVersion()
	err := p.patch(ctx, o.Object, patch{Metadata: patchMetadata{ResourceVersion: version, Annotations: map[string]*string{fenceAnnotation: &version}}})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil // What refuses this refuses that request.
	}
	return explain(fmt.Sprintf("annotation %s stays on the Machine until %s can be written", clusterv1.DeleteMachineAnnotation, o), err)
}

// clearOldMarks unmarks the Machines for which the replicas were never lowered. Their nodes may have been given back
// and have pods again, and the MachineSet could take one of them in place of ours. A drain that still wants one marks
// it again.
func (p *Provider) clearOldMarks(ctx context.Context, o *owner) error {
	old := slices.DeleteFunc(slices.Clone(o.machines), func(machine *clusterv1.Machine) bool {
		return !ours(machine) || machine.DeletionTimestamp != nil || o.counted[machine.UID]
	})
	if len(old) == 0 {
		return nil
	}
	if err := p.fence(ctx, o); err != nil {
		return err
	}
	for _, machine := range old {
		if err := p.mark(ctx, machine, nil); err != nil {
			return err
		}
	}
	return nil
}

// mark sets our mark, or with nil removes it.
func (p *Provider) mark(ctx context.Context, machine *clusterv1.Machine, value *string) error {
	if ours(machine) == (value != nil) {
		return nil
	}
	return explain("marking Machine "+cluster.Name(machine), p.patch(ctx, machine, patch{
		Metadata: patchMetadata{UID: machine.UID, Annotations: map[string]*string{clusterv1.DeleteMachineAnnotation: value}},
	}))
}

func marked(machine *clusterv1.Machine) bool {
	_, ok := machine.Annotations[clusterv1.DeleteMachineAnnotation]
	return ok
}

func ours(machine *clusterv1.Machine) bool {
	return machine.Annotations[clusterv1.DeleteMachineAnnotation] == ourMark
}

// patch is a JSON merge patch. It fails if the UID or the resource version that it names has changed.
type patch struct {
	Metadata patchMetadata `json:"metadata"`
	Spec     *patchSpec    `json:"spec,omitempty"`
}

type patchMetadata struct {
	UID             types.UID          `json:"uid,omitempty"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations"`
}

type patchSpec struct {
	Replicas int `json:"replicas"`
}

func (p *Provider) patch(ctx context.Context, object client.Object, change patch) error {
	data, err := json.Marshal(change)
	if err != nil {
		return err
	}
	return p.client.Patch(ctx, object, client.RawPatch(types.MergePatchType, data))
}
