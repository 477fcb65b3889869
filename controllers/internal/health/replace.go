package health

import (
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// memory is how long a replaced node goes on counting, which stops a bad image from eating a pool node by node.
const memory = time.Hour

// Plan is what to do for one policy.
type Plan struct {
	Create []*v1alpha1.NodeDrain
	// Delete has drains that are done with or must not go on. Each may be deleted only as it was seen.
	Delete []*v1alpha1.NodeDrain
	Status v1alpha1.RemedyPolicyStatus
	// Again is when time alone next changes the plan.
	Again time.Time
}

// patient is a node that is down, or that has a drain.
type patient struct {
	v1alpha1.UnhealthyNode
	node  *corev1.Node
	drain *v1alpha1.NodeDrain
	// counts is set if it counts toward maxUnhealthy, and overdue if only that could keep it from being replaced.
	counts, overdue bool
}

type planner struct {
	Plan
	policy *Policy
	now    time.Time
	// yielded counts the selected nodes that an older policy has, and unknown the machines that cannot be inspected.
	yielded, unknown int
	// cause is one unknown machine's error.
	cause string
}

// Decide plans the replacements of one of the policies. records are by node name.
func Decide(view *cluster.View, policies Policies, policy *Policy, records map[string]*v1alpha1.MachineRecord, now time.Time) Plan {
	p := &planner{Plan: Plan{Again: now.Add(policy.SyncPeriod())}, policy: policy, now: now}
	drains := map[string]*v1alpha1.NodeDrain{}
	for _, drain := range cluster.All[*v1alpha1.NodeDrain](view) {
		if metav1.IsControlledBy(drain, policy) && len(drain.Spec.NodeNames) == 1 {
			drains[drain.Name] = drain
		}
	}
	var patients []patient
	for _, node := range cluster.Sorted(cluster.All[*corev1.Node](view)) {
		if policies.Of(node) != policy {
			if policy.selects(node) {
				p.yielded++
			}
			continue
		}
		one := p.examine(node, records[node.Name])
		one.drain = drains[DrainName(node)]
		delete(drains, DrainName(node))
		patients = append(patients, one)
	}
	p.Status.SelectedNodes = int32(len(patients))
	for _, drain := range drains {
		patients = append(patients, patient{UnhealthyNode: v1alpha1.UnhealthyNode{Name: string(drain.Spec.NodeNames[0])}, drain: drain})
	}
	for i := range patients {
		if p.followDeletion(&patients[i]); patients[i].counts {
			p.Status.Unhealthy++
		}
	}
	p.Status.MaxUnhealthy = int32(v1alpha1.ShareOf(policy.Spec.MaxUnhealthy, int(p.Status.SelectedNodes), intstr.FromString(v1alpha1.DefaultMaxUnhealthy)))
	for i := range patients {
		p.treat(&patients[i])
	}
	p.summarize(patients)
	return p.Plan
}

// examine says where a node stands by itself.
func (p *planner) examine(node *corev1.Node, record *v1alpha1.MachineRecord) patient {
	one := patient{UnhealthyNode: v1alpha1.UnhealthyNode{Name: node.Name}, node: node}
	var previous v1alpha1.MachineRecordSpec
	if record != nil {
		previous = record.Spec
		if record.Status.State == v1alpha1.MachineUnknown {
			if p.unknown++; p.unknown == 1 {
				p.cause = fmt.Sprintf("node %s: %s", node.Name, record.Status.Message)
			}
		}
	}
	spec := Mirror(node, p.policy, previous, p.now)
	if !spec.NotReadyOrUnreachable {
		return one
	}
	if one.Reason, one.Message = exemption(node, spec, p.policy, p.now); one.Reason != "" {
		if one.Reason == v1alpha1.ReasonStillStarting {
			p.reached(p.policy.startedBy(node))
		}
		return one
	}
	one.counts = true
	due := spec.DownSince.Time
	if started := p.policy.startedBy(node); !spec.SeenReady && started.After(due) {
		due = started
	}
	due = due.Add(p.policy.Spec.ReplaceAfter.Or(0))
	switch down := "down since " + stamp(spec.DownSince.Time); {
	case p.policy.Spec.ReplaceAfter == "":
		one.Reason, one.Message = v1alpha1.ReasonReplacementOff, down+"; set replaceAfter to have it replaced"
	case p.reached(due):
		one.overdue = true
	default:
		one.Reason, one.Message = v1alpha1.ReasonNotDownLong, fmt.Sprintf("%s; it is replaced at %s unless it recovers", down, stamp(due))
	}
	return one
}

// followDeletion settles a patient whose drain is past its point of no return, and takes the drain from it.
func (p *planner) followDeletion(one *patient) {
	if one.drain == nil {
		return
	}
	member := memberOf(one.drain)
	ended := member.Entered[member.Phase].Time
	one.NodeDrain = one.drain.Name
	switch {
	case member.Phase == v1alpha1.NodePhaseDeleting:
		one.Reason, one.Message, one.counts = v1alpha1.ReasonReplacing, progress(one.drain), true
	case member.Phase != v1alpha1.NodePhaseDeleted && (!beganDeletion(one.drain) || one.node != nil):
		return
	case p.reached(ended.Add(memory)):
		p.remove(one.drain)
	default:
		one.Reason, one.counts = v1alpha1.ReasonRecentlyReplaced, true
		one.Message = "it counts toward maxUnhealthy until " + stamp(ended.Add(memory))
	}
	one.drain, one.overdue = nil, false
}

// treat starts, keeps or withdraws a replacement that can still be called off.
func (p *planner) treat(one *patient) {
	if one.overdue && p.tooMany() {
		one.overdue, one.Reason = false, v1alpha1.ReasonTooManyUnhealthy
		one.Message = "it is not replaced while more nodes are unhealthy than maxUnhealthy allows"
		// The provider may yet finish a deletion that timed out, and only its drain would then remember the node.
		if one.drain != nil && beganDeletion(one.drain) {
			return
		}
	}
	if !one.overdue {
		if one.drain != nil {
			one.NodeDrain = ""
			p.remove(one.drain)
		}
		return
	}
	one.Reason, one.NodeDrain, one.Message = v1alpha1.ReasonReplacing, DrainName(one.node), "its drain is starting"
	if one.drain == nil {
		p.Create = append(p.Create, p.drainFor(one.node))
		return
	}
	member := memberOf(one.drain)
	retry := member.Entered[member.Phase].Add(p.policy.Spec.Drain.RetryAfter.Or(v1alpha1.DefaultReplaceRetryAfter))
	switch {
	case one.drain.Annotations[v1alpha1.PolicyGenerationAnnotation] != strconv.FormatInt(p.policy.Generation, 10):
		p.remove(one.drain)
	case member.Phase != v1alpha1.NodePhaseFailed && member.Phase != v1alpha1.NodePhaseReleased:
		one.Message = progress(one.drain)
	case member.Reason == v1alpha1.ReasonRecovered || p.reached(retry):
		p.remove(one.drain)
	default:
		one.Reason, one.Message = v1alpha1.ReasonReplaceFailed, fmt.Sprintf("it is tried again at %s: %s", stamp(retry), member.Message)
	}
}

func (p *planner) tooMany() bool { return p.Status.Unhealthy > p.Status.MaxUnhealthy }

func (p *planner) remove(drain *v1alpha1.NodeDrain) {
	if drain.DeletionTimestamp == nil {
		p.Delete = append(p.Delete, drain)
	}
}

// reached reports whether a moment has come, and if not, asks to be woken then.
func (p *planner) reached(moment time.Time) bool {
	if moment.After(p.now) && moment.Before(p.Again) {
		p.Again = moment
	}
	return !moment.After(p.now)
}

func (p *planner) drainFor(node *corev1.Node) *v1alpha1.NodeDrain {
	settings := p.policy.Spec.Drain.DeepCopy()
	return &v1alpha1.NodeDrain{
		ObjectMeta: metav1.ObjectMeta{
			Name:        DrainName(node),
			Labels:      map[string]string{v1alpha1.RemedyPolicyLabel: p.policy.Name},
			Annotations: map[string]string{v1alpha1.PolicyGenerationAnnotation: strconv.FormatInt(p.policy.Generation, 10)},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: "RemedyPolicy", Name: p.policy.Name, UID: p.policy.UID, Controller: new(true),
			}},
		},
		Spec: v1alpha1.NodeDrainSpec{
			NodeNames: []v1alpha1.NodeName{v1alpha1.NodeName(node.Name)},
			// A later node with this name is another patient.
			CreatedBefore: v1alpha1.TimestampOf(node.CreationTimestamp.Add(time.Second)),
			Action:        v1alpha1.ActionDelete,
			Reason:        fmt.Sprintf("RemedyPolicy %s replaces this node, which has been down for %s", p.policy.Name, p.policy.Spec.ReplaceAfter),
			NodeTimeout:   settings.NodeTimeout,
			OnFailure:     v1alpha1.OnFailureRelease,
			// The room that the pods need may be the very machine that this makes.
			Placement:       v1alpha1.PlacementWarn,
			HoldAutoscalers: new(false),
			Eviction:        settings.Eviction,
			Deletion:        &v1alpha1.Deletion{Provider: p.policy.Spec.Provider, Replace: true, OnlyIfDown: true, ExitWaits: settings.Deletion},
		},
	}
}

func memberOf(drain *v1alpha1.NodeDrain) v1alpha1.NodeStatus {
	if len(drain.Status.Nodes) == 0 {
		return v1alpha1.NodeStatus{}
	}
	return drain.Status.Nodes[0]
}

func beganDeletion(drain *v1alpha1.NodeDrain) bool {
	_, began := memberOf(drain).Entered[v1alpha1.NodePhaseDeleting]
	return began
}

func progress(drain *v1alpha1.NodeDrain) string {
	if ready := meta.FindStatusCondition(drain.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return ready.Message
	}
	return "its drain is starting"
}
