// Package chaos holds Sluice's invariants against what happened in a cluster while things went wrong.
//
// The checker replays every write in etcd's order, and reads the audit log. It shares nothing with the
// controllers but the API's types, and reads the claim annotation for itself.
package chaos

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// People in a history sign their work, because etcd does not record who wrote.
const (
	// outsideEdit gets a new value in each write that a person makes to a Node or a NodeDrain.
	outsideEdit = "chaos.sluice.dev/edit"
	// outsideCordon is on a node for as long as a person's cordon is.
	outsideCordon = "chaos.sluice.dev/cordon"
	// outsideRemoval announces that a person is about to delete the node.
	outsideRemoval = "chaos.sluice.dev/removal"
	// outsideTaint belongs to some other tool.
	outsideTaint = "chaos.sluice.dev/other-tool"
)

// Rule is an invariant.
type Rule string

const (
	BudgetsHold      Rule = "no disruption budget is bypassed"
	EvictionsOnly    Rule = "pods leave through the Eviction API, with a UID precondition"
	KeepsServing     Rule = "no workload loses its last ready pod"
	MarksRecorded    Rule = "a mark and its record are written together"
	OwnMarksOnly     Rule = "Sluice undoes only its own marks"
	NothingLeft      Rule = "no mark outlives its owner"
	OneWorker        Rule = "one drain works on a node at a time"
	MembersOnly      Rule = "members are fixed once, and only they are touched"
	DrainedFirst     Rule = "a node is deleted only once it is drained or dead, and Deleting is stored"
	LocalVolumesStay Rule = "no node takes a local volume with it"
	MachineFirst     Rule = "a Node is deleted only once its machine is gone"
	ShrinksOnce      Rule = "a group shrinks once for each node, and not for a replacement"
	OnlyDeadReplaced Rule = "a RemedyPolicy replaces only nodes that were down"
	BlockedIsQuiet   Rule = "a blocked drain writes nothing"
	ManagerLast      Rule = "the manager's own pod is evicted last"
	SpecsUntouched   Rule = "Sluice never writes a user's spec or deletes a user's NodeDrain"
)

// Violation is a rule broken. Revision is zero where the audit log or the cloud shows it.
type Violation struct {
	Rule     Rule
	Revision sandbox.Revision
	Evidence string
}

// Record is a history from an empty cluster until every NodeDrain and policy is gone again.
// Its drains have the default availability, and each of its workloads can have a twin or has siblings,
// except the manager's.
type Record struct {
	Changes  []sandbox.Change
	Requests sandbox.Requests
	// Census is nil where no cloud owns the machines.
	Census *Census
	// Standstill is nil where no drain was kept blocked.
	Standstill *Standstill
}

// Standstill is a time in which a drain was blocked, and nothing happened to its node or to the pod in its way.
type Standstill struct {
	Drain, Node, Pod string
	// Requests are all those of that time.
	Requests sandbox.Requests
}

// ManagerPod is the pod that the managers of a history take for their own.
const ManagerPod = managerWorkload + "-0"

const managerWorkload = "manager"

// RecordedKeys are the etcd prefixes that a Record needs.
var RecordedKeys = []string{
	"/registry/minions/", "/registry/pods/", "/registry/deployments/", "/registry/statefulsets/",
	"/registry/poddisruptionbudgets/", "/registry/persistentvolumes/", "/registry/sluice.dev/nodedrains/",
}

// replay is the cluster as of one revision, with what the rules must remember of the past.
type replay struct {
	revision sandbox.Revision
	nodes    map[string]*corev1.Node
	pods     map[types.UID]*corev1.Pod
	// These are by workload name.
	replicas map[string]int
	budgets  map[string]policyv1.PodDisruptionBudgetSpec
	// disturbed workloads lost a pod to a dead node or a rollout, at a moment that no controller could have known of.
	disturbed sets.Set[string]

	taken, died, deleting sets.Set[types.UID]
	pinned                sets.Set[string]
	members               map[types.UID][]types.UID
	userDrains            sets.Set[string]
	// reclaimed nodes were uncordoned by a person past the point of no return, so pods may have come back.
	reclaimed sets.Set[types.UID]
	// latecomers were bound to a node that a drain had taken already.
	latecomers sets.Set[types.UID]
	// These are by node name: Deleting was stored to shrink the group or to keep its size, or Sluice deleted the Node.
	shed, replaced, buried sets.Set[string]
	// stranded pods were on a node that was deleted, or on a dead one as it was being deleted. No kubelet can stop them.
	stranded sets.Set[string]

	violations []Violation
}

// Check returns every violation in a record.
func Check(record Record) []Violation {
	r := &replay{
		nodes: map[string]*corev1.Node{}, pods: map[types.UID]*corev1.Pod{},
		replicas: map[string]int{}, budgets: map[string]policyv1.PodDisruptionBudgetSpec{}, disturbed: sets.New[string](),
		taken: sets.New[types.UID](), died: sets.New[types.UID](), deleting: sets.New[types.UID](), pinned: sets.New[string](),
		members: map[types.UID][]types.UID{}, userDrains: sets.New[string](), stranded: sets.New[string](),
		reclaimed: sets.New[types.UID](), latecomers: sets.New[types.UID](),
		shed: sets.New[string](), replaced: sets.New[string](), buried: sets.New[string](),
	}
	for _, change := range record.Changes {
		r.revision = change.Revision
		route(change, r.nodeChanged)
		route(change, r.podChanged)
		route(change, r.drainChanged)
		r.learn(change.After)
	}
	r.checkNothingLeft()
	r.revision = 0
	if record.Census != nil {
		r.checkCensus(*record.Census)
	}
	if record.Standstill != nil {
		r.checkStandstill(*record.Standstill)
	}
	for _, request := range record.Requests.By(sandbox.ManagerUser).Writes() {
		r.checkRequest(request)
	}
	return r.violations
}

func route[T client.Object](change sandbox.Change, handle func(before, after T)) {
	before, hadOne := change.Before.(T)
	after, hasOne := change.After.(T)
	if hadOne || hasOne {
		handle(before, after)
	}
}

func (r *replay) learn(object client.Object) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		r.replicas[o.Name] = int(*o.Spec.Replicas)
		if o.Spec.Template.Annotations[outsideEdit] != "" {
			r.disturbed.Insert(o.Name)
		}
	case *appsv1.StatefulSet:
		r.replicas[o.Name] = int(*o.Spec.Replicas)
	case *policyv1.PodDisruptionBudget:
		r.budgets[o.Name] = o.Spec
	case *corev1.PersistentVolume:
		if o.Spec.Local != nil && o.Status.Phase == corev1.VolumeBound {
			r.pinned.Insert(o.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values...)
		}
	}
}

func (r *replay) broke(rule Rule, format string, args ...any) {
	r.violations = append(r.violations, Violation{Rule: rule, Revision: r.revision, Evidence: fmt.Sprintf(format, args...)})
}

func byPerson(before, after client.Object) bool {
	return before.GetAnnotations()[outsideEdit] != after.GetAnnotations()[outsideEdit]
}

func (r *replay) drainChanged(before, after *v1alpha1.NodeDrain) {
	if after == nil {
		return
	}
	if len(after.OwnerReferences) == 0 && after.Annotations[outsideEdit] != "" {
		r.userDrains.Insert(after.Name)
		if before != nil && !byPerson(before, after) && !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
			r.broke(SpecsUntouched, "the spec of NodeDrain %s changed", after.Name)
		}
	}

	var members []types.UID
	for _, node := range after.Status.Nodes {
		members = append(members, node.UID)
		if node.Phase == v1alpha1.NodePhaseDeleting && after.Spec.Action == v1alpha1.ActionDelete && !wasDeleting(before, node.UID) {
			r.pointOfNoReturn(after, node)
		}
	}
	if fixed := r.members[after.UID]; fixed == nil {
		r.members[after.UID] = members
	} else if !sets.New(fixed...).Equal(sets.New(members...)) {
		r.broke(MembersOnly, "the members of NodeDrain %s went from %v to %v", after.Name, fixed, members)
	}
}

func wasDeleting(drain *v1alpha1.NodeDrain, node types.UID) bool {
	return drain != nil && slices.ContainsFunc(drain.Status.Nodes, func(member v1alpha1.NodeStatus) bool {
		return member.UID == node && member.Phase == v1alpha1.NodePhaseDeleting
	})
}

// checkStandstill counts attempts, since a write that is refused or changes nothing costs the API server as much.
func (r *replay) checkStandstill(still Standstill) {
	for _, request := range still.Requests.By(sandbox.ManagerUser).Writes() {
		if slices.Contains([]string{still.Drain, still.Node, still.Pod}, request.Name) {
			r.broke(BlockedIsQuiet, "the manager sent %s for %s %s at %s", request.Verb, request.Resource, request.Name, request.Received.Format(time.StampMilli))
		}
	}
}

func (r *replay) checkNothingLeft() {
	for _, node := range r.nodes {
		if marks := sluiceMarks(node); len(marks) > 0 || node.Annotations[v1alpha1.ClaimAnnotation] != "" {
			r.broke(NothingLeft, "node %s keeps marks %v and claim %q", node.Name, marks, node.Annotations[v1alpha1.ClaimAnnotation])
		}
	}
	for _, pod := range r.pods {
		if isReleased(pod) && pod.DeletionTimestamp == nil && r.nodes[pod.Spec.NodeName] != nil {
			r.broke(NothingLeft, "pod %s is still released from its ReplicaSet", pod.Name)
		}
	}
}

func (r *replay) checkRequest(request sandbox.Request) {
	removes := request.Verb == "delete" || request.Verb == "deletecollection"
	switch request.Resource {
	case "pods":
		if removes && !r.stranded.Has(request.Name) {
			r.broke(EvictionsOnly, "the manager deleted pod %q", request.Name)
		}
	case "pods/eviction":
		var eviction policyv1.Eviction
		// A request that was cut off before its body arrived has none in the log.
		if json.Unmarshal(request.Body, &eviction) != nil {
			return
		}
		if options := eviction.DeleteOptions; options == nil || options.Preconditions == nil || options.Preconditions.UID == nil {
			r.broke(EvictionsOnly, "the eviction of pod %s names no UID", request.Name)
		}
	case "nodedrains":
		if removes && r.userDrains.Has(request.Name) {
			r.broke(SpecsUntouched, "the manager deleted NodeDrain %s", request.Name)
		}
	case "deployments", "deployments/scale", "replicasets", "statefulsets", "poddisruptionbudgets":
		r.broke(SpecsUntouched, "the manager sent %s for %s %s", request.Verb, request.Resource, request.Name)
	}
}
