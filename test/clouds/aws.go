package clouds

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

const awsRegion = "eu-west-1"

var awsScope = regexp.MustCompile(`Credential=([a-z]+)-[^/]*/[0-9]+/([^/]+)/autoscaling/`)

// AWS speaks the query protocol of EC2 Auto Scaling.
type AWS struct {
	fleet
	// lifecycle has the states that Put has set, by machine.
	lifecycle map[string]string
}

// NewAWS starts the server.
func NewAWS() *AWS {
	a := &AWS{lifecycle: map[string]string{}}
	a.kind = v1alpha1.ProviderAWS
	a.providerID = func(m *machine) string { return fmt.Sprintf("aws:///%sb/%s", awsRegion, instanceID(m)) }
	a.refusal = func(w http.ResponseWriter, status int) {
		if status == http.StatusTooManyRequests {
			awsError(w, http.StatusBadRequest, "Throttling", "Rate exceeded")
		} else {
			awsError(w, status, "InternalFailure", "The request failed")
		}
	}
	a.server = httptest.NewServer(http.HandlerFunc(a.handle))
	return a
}

// Secret implements Cloud.
func (a *AWS) Secret(account Account) *corev1.Secret {
	return secretOf(map[string]string{
		"AWS_ACCESS_KEY_ID": string(account) + "-" + Confidential, "AWS_SECRET_ACCESS_KEY": "key-" + Confidential + "\n",
		"AWS_SESSION_TOKEN": "session-" + Confidential, "AWS_ENDPOINT_URL": a.server.URL,
	})
}

// Put gives a machine a lifecycle state. One that is Detached goes on running, unlisted.
func (a *AWS) Put(node, lifecycle string) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.lifecycle[node] = lifecycle
}

func instanceID(m *machine) string { return fmt.Sprintf("i-%017x", m.serial+1) }

type awsResult struct {
	XMLName    xml.Name
	Instances  []awsInstance `xml:"AutoScalingInstances>member"`
	Groups     []awsGroup    `xml:"AutoScalingGroups>member"`
	Activities []awsActivity `xml:"Activities>member"`
	Activity   *awsActivity
	NextToken  string `xml:",omitempty"`
}

type awsInstance struct {
	ID                                   string `xml:"InstanceId"`
	AutoScalingGroupName, LifecycleState string
}

type awsGroup struct {
	AutoScalingGroupName     string
	MinSize, DesiredCapacity int
}

type awsActivity struct{ AutoScalingGroupName, Description, StatusCode, StatusMessage string }

func (a *AWS) handle(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("Action")
	scope := awsScope.FindStringSubmatch(r.Header.Get("Authorization"))
	if scope == nil || Account(scope[1]) == Revoked {
		awsError(w, http.StatusForbidden, "SignatureDoesNotMatch", "The canonical request had x-amz-security-token:"+r.Header.Get("X-Amz-Security-Token"))
		return
	}
	a.serve(w, !strings.HasPrefix(action, "Describe"), action, func(w http.ResponseWriter) {
		// Another account or region is not refused. It just has none of these machines.
		var visible []*machine
		if Account(scope[1]) == Owner && scope[2] == awsRegion {
			visible = slices.DeleteFunc(slices.Clone(a.machines), func(m *machine) bool { return a.lifecycle[m.name] == "Detached" })
		}
		result, invalid := a.answer(action, r.Form, visible)
		if invalid != "" {
			awsError(w, http.StatusBadRequest, "ValidationError", invalid)
			return
		}
		result.XMLName.Local = action + "Result"
		body, _ := xml.Marshal(result) // The type always encodes.
		fmt.Fprintf(w, "<%sResponse>%s</%[1]sResponse>", action, body)
	})
}

func (a *AWS) answer(action string, form url.Values, visible []*machine) (result awsResult, invalid string) {
	ids := list(form, "InstanceIds")
	switch action {
	case "DescribeAutoScalingInstances":
		if len(ids) > 50 {
			return result, "The number of instance ids that may be passed in is limited to 50"
		}
		for _, m := range visible {
			if m.state != ended && slices.Contains(ids, instanceID(m)) {
				result.Instances = append(result.Instances, awsInstance{instanceID(m), m.group.name, a.lifecycleOf(m)})
			}
		}
		result.Instances, result.NextToken = page(result.Instances, form.Get("NextToken"))
	case "DescribeAutoScalingGroups":
		for _, name := range list(form, "AutoScalingGroupNames") {
			if g := a.groups[name]; g != nil && len(visible) > 0 {
				result.Groups = append(result.Groups, awsGroup{g.name, g.minimum, a.shownSize(g)})
			}
		}
	case "DescribeScalingActivities":
		for _, m := range slices.Backward(visible) {
			if m.state == ended {
				result.Activities = append(result.Activities, terminationOf(m, "Successful"))
			}
			result.Activities = append(result.Activities,
				awsActivity{m.group.name, "Launching a new EC2 instance: " + instanceID(m), "Successful", ""})
		}
		result.Activities, result.NextToken = page(result.Activities, form.Get("NextToken"))
	case "TerminateInstanceInAutoScalingGroup":
		return a.terminate(form, ids, visible)
	case "EnterStandby":
		return result, a.park(form, ids, visible)
	default:
		invalid = "Unknown action " + action
	}
	return result, invalid
}

func (a *AWS) lifecycleOf(m *machine) string {
	if a.shown(m) == deleting {
		return "Terminating:Wait"
	}
	if m.state == parked {
		return "Standby"
	}
	if lifecycle, ok := a.lifecycle[m.name]; ok {
		return lifecycle
	}
	return "InService"
}

func (a *AWS) terminate(form url.Values, ids []string, visible []*machine) (result awsResult, invalid string) {
	single := form.Has("InstanceId")
	if single {
		ids = append(ids, form.Get("InstanceId"))
	}
	targets := slices.DeleteFunc(visible, func(m *machine) bool {
		return m.state == ended || !slices.Contains(ids, instanceID(m)) || !single && m.group.name != form.Get("AutoScalingGroupName")
	})
	decrement := form.Get("ShouldDecrementDesiredCapacity") == "true"
	switch {
	case len(ids) == 0 || len(ids) > 100:
		return result, "Specify from 1 to 100 instances"
	case len(targets) != len(ids):
		return result, "Instance Id not found - No managed instance found"
	case decrement && targets[0].group.size-len(targets) < targets[0].group.minimum:
		return result, "Terminating instance without replacement will violate group's min size constraint"
	}
	for _, m := range targets {
		if a.refuses(m.name) {
			result.Activities = append(result.Activities, terminationOf(m, "Failed"))
			continue
		}
		if m.beginDeletion(); !decrement {
			m.group.size++
		}
		result.Activities = append(result.Activities, terminationOf(m, "InProgress"))
	}
	if single {
		result.Activity, result.Activities = &result.Activities[0], nil
	}
	return result, ""
}

func (a *AWS) park(form url.Values, ids []string, visible []*machine) (invalid string) {
	targets := slices.DeleteFunc(visible, func(m *machine) bool {
		return m.state != running || !slices.Contains(ids, instanceID(m)) || m.group.name != form.Get("AutoScalingGroupName")
	})
	switch {
	case len(ids) == 0 || len(ids) > 20 || form.Get("ShouldDecrementDesiredCapacity") != "true":
		return "Specify from 1 to 20 instances, and a decrement"
	case len(targets) != len(ids):
		return "The instance is not in InService."
	case targets[0].group.size-len(targets) < targets[0].group.minimum:
		return "The group would be below its min size"
	}
	for _, m := range targets {
		m.state = parked
		m.group.size--
	}
	return ""
}

func terminationOf(m *machine, status string) awsActivity {
	return awsActivity{m.group.name, "Terminating EC2 instance: " + instanceID(m), status, "the activity is " + status}
}

func list(form url.Values, name string) []string {
	var values []string
	for n := 1; form.Has(fmt.Sprintf("%s.member.%d", name, n)); n++ {
		values = append(values, form.Get(fmt.Sprintf("%s.member.%d", name, n)))
	}
	return values
}

func awsError(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<ErrorResponse><Error><Type>Sender</Type><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, message)
}
