package health

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/timing"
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
	v1alpha1.RemedyNodeStatus
	node  *corev1.Node
	drain *v1alpha1.NodeDrain
	// counts is set if it counts toward maxUnhealthy, and overdue if only that could keep it from being replaced.
	counts, overdue bool
}

type planner struct {
	Plan
	policy *Policy
	Watch
	alarm timing.Alarm
	// yielded counts the selected nodes that an older policy has, and unknown the machines that cannot be inspected.
	yielded, unknown int
	// cause is one unknown machine's error.
	cause string
}

// Decide plans the replacements of one of the policies. records are by node name.
func Decide(view *cluster.View, policies Policies, policy *Policy, records map[string]*v1alpha1.MachineRecord, watch Watch) Plan {
	p := &planner{policy: policy, Watch: watch, alarm: timing.NewAlarm(watch.Now)}
	p.alarm.Set(watch.Now.Add(policy.SyncPeriod()))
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
		patients = append(patients, patient{RemedyNodeStatus: v1alpha1.RemedyNodeStatus{Name: string(drain.Spec.NodeNames[0])}, drain: drain})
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
	p.Again = p.alarm.Next()
	return p.Plan
}

// examine says where a node stands by itself.
func (p *planner) examine(node *corev1.Node, record *v1alpha1.MachineRecord) patient {
	one := patient{RemedyNodeStatus: v1alpha1.RemedyNodeStatus{Name: node.Name}, node: node}
	var previous v1alpha1.MachineRecordSpec
	if record != nil {
		previous = record.Spec
		if record.Status.State == v1alpha1.MachineUnknown {
			if p.unknown++; p.unknown == 1 {
				p.cause = fmt.Sprintf("node %s: %s", node.Name, record.Status.Message)
			}
		}
	}
	spec := Mirror(node, p.policy, previous, p.Watch)
	if !spec.NotReadyOrUnreachable {
		return one
	}
	if one.Reason, one.Message = exemption(node, spec, p.policy, p.Now); one.Reason != "" {
		if one.Reason == v1alpha1.ReasonStillStarting {
			p.alarm.Set(p.policy.startedBy(node))
		}
		return one
	}
	one.counts = true
	due := spec.Outage.CountsFrom.Time
	if started := p.policy.startedBy(node); !spec.SeenReady && started.After(due) {
		due = started
	}
	due = due.Add(p.policy.Spec.ReplaceAfter.Or(0))
	switch {
	case p.policy.Spec.ReplaceAfter == "":
		one.Reason, one.Message = v1alpha1.ReasonReplacementOff, "the node is down; set replaceAfter to have it replaced"
	case p.alarm.Reached(due):
		one.overdue = true
	default:
		one.Reason, one.Message = v1alpha1.ReasonNotDownLong, fmt.Sprintf("the node is down; it is replaced at %s unless it recovers", stamp(due))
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
	case p.alarm.Reached(ended.Add(memory)):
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
	retry := member.Entered[member.Phase].Add(p.policy.Spec.ReplaceRetryAfter.Or(v1alpha1.DefaultReplaceRetryAfter))
	switch {
	case one.drain.Annotations[v1alpha1.PolicyGenerationAnnotation] != strconv.FormatInt(p.policy.Generation, 10):
		p.remove(one.drain)
	case member.Phase != v1alpha1.NodePhaseFailed && member.Phase != v1alpha1.NodePhaseReleased:
		one.Message = progress(one.drain)
	case member.Reason == v1alpha1.ReasonRecovered || p.alarm.Reached(retry):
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
			Deletion:        &v1alpha1.Deletion{Provider: p.policy.Spec.Provider, Replace: true, OnlyIfDown: true, MachineDeletion: settings.Deletion},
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
	_, message := report.Summary(drain.Status.Conditions)
	return cmp.Or(message, "its drain is starting")
}
