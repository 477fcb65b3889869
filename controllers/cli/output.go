package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// format is the value of -o. Empty means text for people.
type format string

const (
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func formatFlag(cmd *cobra.Command, f *format) {
	choiceFlag(cmd, f, "output", "o", "Print for a program", formatJSON, formatYAML)
}

// print writes a value as JSON, or else as YAML.
func (f format) print(w io.Writer, value any) error {
	if f == formatJSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "    ")
		return encoder.Encode(value)
	}
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// printable returns an object as kubectl prints it: with its kind, and without managed fields.
func printable(object client.Object) client.Object {
	kind, _ := apiutil.GVKForObject(object, scheme) // Every type here is in the scheme.
	object.GetObjectKind().SetGroupVersionKind(kind)
	object.SetManagedFields(nil)
	return object
}

// say writes one line for people. All text from a cluster or a file goes through it, or through a table's row, so
// that it can neither move the cursor nor forge a line.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, report.Line(fmt.Sprintf(format, args...)))
}

// table lines up columns.
type table struct {
	text   strings.Builder
	writer *tabwriter.Writer
}

func newTable(header ...any) *table {
	t := &table{}
	t.writer = tabwriter.NewWriter(&t.text, 0, 0, 2, ' ', 0)
	if len(header) > 0 {
		t.row(header...)
	}
	return t
}

func (t *table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = report.Line(fmt.Sprint(cell))
	}
	fmt.Fprintln(t.writer, strings.Join(texts, "\t"))
}

func (t *table) lines() []string {
	_ = t.writer.Flush() // A Builder takes everything.
	var lines []string
	for line := range strings.Lines(t.text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

func (t *table) print(w io.Writer) { printLines(w, t.lines()) }

func printLines(w io.Writer, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintln(w, strings.Join(lines, "\n"))
	}
}

// bar draws a share from 0 to 1.
func bar(share float64) string {
	const width = 10
	filled := min(max(int(share*width+0.5), 0), width)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}
