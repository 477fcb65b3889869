package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Durations and times are kept as the user wrote them. They then always decode, so one odd object cannot break the
// list that holds the others, and "5m" never drifts to "5m0s".

// Duration is a length of time in hours, minutes, seconds and milliseconds, such as 90s or 1h30m.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')`,message="write a duration with a unit (h, m, s or ms) after at most five digits, such as 90s or 1h30m"
type Duration string

// DurationOf writes d as a Duration.
func DurationOf(d time.Duration) Duration { return Duration(d.Round(time.Millisecond).String()) }

// Or returns the duration, or fallback when it is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(string(d)); err == nil {
		return parsed
	}
	return fallback
}

// Timestamp is a moment in RFC 3339 form, such as 2027-01-02T15:04:05Z.
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:Format=date-time
// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$`
type Timestamp string

// TimestampOf writes t as a Timestamp.
func TimestampOf(t time.Time) Timestamp { return Timestamp(t.UTC().Format(time.RFC3339)) }

// Time returns the moment, or the zero time when it is unset.
func (t Timestamp) Time() time.Time {
	parsed, _ := time.Parse(time.RFC3339, string(t))
	return parsed
}

// ShareOf resolves a number or a percentage of total. It rounds down, and gives at least one.
func ShareOf(share *intstr.IntOrString, total int, fallback intstr.IntOrString) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(share, fallback), total, false)
	return max(n, 1)
}

// LabelValue is the value of a label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

// Selector is a Kubernetes label selector with bounds. It must say something: an empty one would match everything.
// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="an empty selector would match everything; write matchLabels or matchExpressions"
type Selector struct {
	// MatchLabels are labels that an object must carry, with these values.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty"`

	// MatchExpressions must all hold.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	MatchExpressions []Requirement `json:"matchExpressions,omitempty"`
}

// Requirement is one condition on a label.
// +kubebuilder:validation:XValidation:rule="(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",message="In and NotIn need values; Exists and DoesNotExist take none"
type Requirement struct {
	// Key is the label's key.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	Key string `json:"key"`

	// Operator relates the label to the values.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator metav1.LabelSelectorOperator `json:"operator"`

	// Values are for In and NotIn.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	Values []LabelValue `json:"values,omitempty"`
}

// Compile returns the selector in the form that matches labels.
func (s *Selector) Compile() (labels.Selector, error) {
	out := metav1.LabelSelector{MatchLabels: make(map[string]string, len(s.MatchLabels))}
	for key, value := range s.MatchLabels {
		out.MatchLabels[key] = string(value)
	}
	for _, r := range s.MatchExpressions {
		requirement := metav1.LabelSelectorRequirement{Key: r.Key, Operator: r.Operator}
		for _, value := range r.Values {
			requirement.Values = append(requirement.Values, string(value))
		}
		out.MatchExpressions = append(out.MatchExpressions, requirement)
	}
	return metav1.LabelSelectorAsSelector(&out)
}

// Weekday is a day of the week.
// +kubebuilder:validation:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
type Weekday string

// TimeOfDay is a time on a 24-hour clock, such as "22:30".
// +kubebuilder:validation:MaxLength=5
// +kubebuilder:validation:XValidation:rule="self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')",message="write a time of day as HH:MM from 00:00 to 23:59, in quotes"
type TimeOfDay string

// Window is a time of the week in which nodes may start, or in which none may. A node that has started goes on.
type Window struct {
	// Blackout makes this a time in which no node starts, whatever other windows allow. If every window is a
	// blackout, all other times are open.
	// +optional
	Blackout bool `json:"blackout,omitempty"`

	// Days on which the window begins. Absent means every day.
	// +kubebuilder:validation:MaxItems=7
	// +listType=set
	// +optional
	Days []Weekday `json:"days,omitempty"`

	// Start is when the window begins.
	Start TimeOfDay `json:"start"`

	// End is when it ends. An end that is not after the start lies in the next day.
	End TimeOfDay `json:"end"`

	// TimeZone is an IANA name, such as Europe/Berlin. Absent means UTC.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z][-+_/A-Za-z0-9]*$') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",message="write an IANA time zone, such as Europe/Berlin"
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}
