package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// display shows the states of a drain as they come. What is written to it stays, whatever is shown next.
type display interface {
	io.Writer
	show(*v1alpha1.NodeDrain)
}

func displayOn(w io.Writer) display {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &screen{out: w, size: func() (int, int, error) { return term.GetSize(int(file.Fd())) }}
	}
	return &journal{Writer: w, seen: map[types.UID]string{}}
}

// screen redraws one picture in a terminal.
type screen struct {
	out  io.Writer
	size func() (width, height int, err error)
	// drawn counts the rows above the cursor that the next picture replaces.
	drawn int
}

func (s *screen) Write(text []byte) (int, error) {
	s.drawn = 0
	return s.out.Write(text)
}

func (s *screen) show(drain *v1alpha1.NodeDrain) {
	width, height, err := s.size()
	if err != nil || width < 1 || height < 3 {
		width, height = 80, 24
	}
	// The cursor cannot go back above the top of the window, so the picture must fit in it.
	var rows []string
	for _, line := range describeDrain(drain, report.InTheWay) {
		rows = append(rows, wrap(line, width)...)
	}
	if len(rows) >= height {
		rows = append(rows[:height-2], wrap(fmt.Sprintf("... and %d more lines", len(rows)-height+2), width)[0])
	}
	var picture strings.Builder
	if s.drawn > 0 {
		fmt.Fprintf(&picture, "\x1b[%dF\x1b[J", s.drawn) // Up to the first row, and clear from there.
	}
	printLines(&picture, rows)
	fmt.Fprint(s.out, picture.String())
	s.drawn = len(rows)
}

// wrap breaks a line into rows that fit a width, at spaces where it can.
func wrap(line string, width int) []string {
	const indent = "      "
	var rows []string
	for text := []rune(line); ; {
		if len(text) <= width {
			return append(rows, string(text))
		}
		cut := width
		for i := width; i > max(width/2, len(indent)); i-- {
			if text[i] == ' ' {
				cut = i
				break
			}
		}
		rows = append(rows, string(text[:cut]))
		rest := strings.TrimLeft(string(text[cut:]), " ")
		if width > 2*len(indent) {
			rest = indent + rest
		}
		text = []rune(rest)
	}
}

// journal writes a plain line for each change, for logs and pipes.
type journal struct {
	io.Writer
	// seen is the state last written of each node and pod, and of the drain.
	seen map[types.UID]string
}

func (j *journal) show(drain *v1alpha1.NodeDrain) {
	for _, node := range drain.Status.Nodes {
		// A node's last pods leave in the same change that ends it, and come first in the story.
		ended := node.DeleteResult != nil || node.Phase == v1alpha1.NodePhaseDrained
		if !ended {
			j.node(node, drain.Spec.DryRun)
		}
		for _, pod := range node.PodEvictionResults {
			worthALine := pod.Outcome == v1alpha1.OutcomeEvicted || pod.Outcome == v1alpha1.OutcomeAbandoned || report.InTheWay(pod)
			if worthALine && j.changed(pod.UID, pod.Outcome, pod.Reason) {
				say(j, "node/%s pod %s", node.Name, describePod(pod))
			}
		}
		if ended {
			j.node(node, drain.Spec.DryRun)
		}
	}
	// Otherwise the summary only repeats a node's line, or becomes the command's error.
	reason, _ := report.Summary(drain.Status.Conditions)
	if j.changed(drain.UID, reason) && (reason == v1alpha1.ReasonSucceeded || reason == v1alpha1.ReasonPaused) {
		say(j, "nodedrain/%s %s: %s", drain.Name, drain.Status.Phase, summary(drain.Status.Conditions))
	}
}

func (j *journal) node(node v1alpha1.NodeStatus, dryRun bool) {
	note := nodeNote(node, dryRun)
	if note == "" {
		node.Reason = ""
	}
	if j.changed(node.UID, node.Phase, node.Reason, node.Warning) {
		say(j, "node/%s %s", node.Name, joined(": ", string(node.Phase), note))
	}
}

func (j *journal) changed(uid types.UID, state ...any) bool {
	text := fmt.Sprint(state...)
	before := j.seen[uid]
	j.seen[uid] = text
	return before != text
}
