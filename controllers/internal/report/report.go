// Package report writes what Sluice tells people: conditions that kstatus reads, and short, plain messages.
package report

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// State is the one condition of an object that is True.
type State string

const (
	Ready       State = v1alpha1.ConditionReady
	Reconciling State = v1alpha1.ConditionReconciling
	Stalled     State = v1alpha1.ConditionStalled
)

// Set makes state True and the other two conditions False. Ready always carries the message, for print columns.
func Set[R ~string](conditions *[]metav1.Condition, generation int64, state State, reason R, message string, now time.Time) {
	for _, kind := range []State{Ready, Reconciling, Stalled} {
		c := metav1.Condition{
			Type: string(kind), Status: metav1.ConditionFalse, Reason: string(reason),
			ObservedGeneration: generation, LastTransitionTime: Stamp(now),
		}
		if kind == state {
			c.Status = metav1.ConditionTrue
		}
		if kind == state || kind == Ready {
			c.Message = Line(message)
		}
		meta.SetStatusCondition(conditions, c)
	}
}

// Stamp returns a time as it will read once stored, so that comparing with the stored value finds no change.
func Stamp(now time.Time) metav1.Time { return metav1.NewTime(now.Truncate(time.Second)) }

// maxLine keeps 500 pod results and 1,000 nodes, each with its messages, below the size limit of an object.
const maxLine = 400

// Line returns text as one line of at most 400 bytes that holds nothing a terminal would act on.
func Line(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
	if len(text) > maxLine {
		return strings.ToValidUTF8(text[:maxLine-3], "") + "..."
	}
	return text
}

// List names the first few items and counts the rest.
func List(items []string) string {
	const shown = 3
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Count returns "1 node" or "3 nodes".
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
