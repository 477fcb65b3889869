package cli

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// A selector flag must choose the objects that it would choose for kubectl.
func FuzzSelectorFlag(f *testing.F) {
	f.Add("pool=old,pool=new", "pool", "new")
	f.Add("pool notin (a,b),!gpu,zone!=x", "zone", "x")
	f.Add("pool in (),size>1", "pool", "")
	f.Fuzz(func(t *testing.T, text, key, value string) {
		var selector *v1alpha1.Selector
		if (selectorFlag{&selector}).Set(text) != nil {
			return
		}
		g, ours, kubectls := NewWithT(t), must(selector.Compile()), must(labels.Parse(text))
		g.Expect(ours.Empty()).To(BeFalse())
		for _, set := range []labels.Set{{}, {key: value}, {key: value, "pool": "old"}} {
			g.Expect(ours.Matches(set)).To(Equal(kubectls.Matches(set)), "%v", set)
		}
	})
}
