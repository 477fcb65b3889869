package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// A list that is read an item at a time must hold the items that a parser of the whole document finds.
func FuzzSplitYAML(f *testing.F) {
	f.Add("a: b\n- c")
	f.Add("---\nitems:\n- x\n# y\n...\n")
	f.Fuzz(func(t *testing.T, text string) {
		item := map[string]string{"kind": "Note", "text": text}
		dump, err := yaml.Marshal(map[string]any{"kind": "List", "items": []any{item, item}})
		var whole struct{ Items []json.RawMessage }
		if err != nil || yaml.Unmarshal(dump, &whole) != nil {
			return
		}
		seen := make(chan string, 3)
		g := NewWithT(t)
		g.Expect(readManifests(strings.NewReader(string(dump)), func(m manifest) error { seen <- string(m.text); return nil })).To(Succeed())
		g.Expect(seen).To(HaveLen(2))
		g.Expect([]string{<-seen, <-seen}).To(HaveEach(MatchJSON([]byte(whole.Items[0]))))
	})
}

// A dump that is cut short must be refused, or still hold every object. Half a cluster would make nodes look free.
func FuzzCutDump(f *testing.F) {
	f.Add(uint16(900), true)
	f.Add(uint16(len(dumpYAML)-30), false)
	whole := must(objectsIn(dumpYAML))
	f.Fuzz(func(t *testing.T, length uint16, asJSON bool) {
		dump := dumpYAML
		if asJSON {
			dump = dumpJSON
		}
		if found, err := objectsIn(dump[:int(length)%len(dump)]); err == nil && len(found) > 0 {
			NewWithT(t).Expect(found).To(ConsistOf(whole))
		}
	})
}

// Whatever the text, plan prints a plan that adds up or refuses with a message, and nothing that acts on a terminal.
func FuzzPlan(f *testing.F) {
	f.Add(uint16(0), uint8(0), "")
	f.Add(uint16(strings.Index(dumpYAML, "400m")), uint8(4), "-9223372036854775807")
	f.Add(uint16(strings.Index(dumpYAML, "16Gi")), uint8(4), "0")
	f.Add(uint16(strings.Index(dumpYAML, "debug")), uint8(5), `"\e[2J"`)
	f.Fuzz(func(t *testing.T, at uint16, drop uint8, insert string) {
		g, start := NewWithT(t), int(at)%len(dumpYAML)
		dump := dumpYAML[:start] + insert + dumpYAML[min(start+int(drop), len(dumpYAML)):]
		result := planOf(dump)
		g.Expect(result.Out + result.Err).To(MatchRegexp(`^[\PC\n]*$`))
		if result.Code != 0 {
			g.Expect(result).To(failWith(exitError, "error: "))
			return
		}
		var plan outlook
		g.Expect(json.Unmarshal([]byte(planOf(dump, "-o", "json").Out), &plan)).To(Succeed())
		stays := map[string]bool{}
		for _, node := range plan.Nodes {
			stays[node.Name] = !node.Goes
			g.Expect(node.Before.Percent).To(BeNumerically(">=", 0))
		}
		g.Expect(stays).To(ContainElement(true), "--min-nodes keeps one")
		for _, node := range plan.Nodes {
			for _, move := range node.Moves {
				g.Expect(stays).NotTo(HaveKeyWithValue(move.To, false), "no pod moves to a node that goes")
			}
		}
	})
}

// objectsIn returns the objects of a dump, each as JSON in one form.
func objectsIn(dump string) (objects []string, err error) {
	var mutex sync.Mutex
	err = readManifests(strings.NewReader(dump), func(m manifest) error {
		mutex.Lock()
		defer mutex.Unlock()
		var compact bytes.Buffer
		err := json.Compact(&compact, m.text)
		objects = append(objects, compact.String())
		return err
	})
	return objects, err
}
