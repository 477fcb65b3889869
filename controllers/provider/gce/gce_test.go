package gce

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/controllers/provider"
)

func FuzzProviderID(f *testing.F) {
	for _, id := range []string{
		"",
		"gce://shop-prod/europe-west4-a/web-1",
		"gce://example.com:shop/europe-west4-a/web-1",
		"gce://shop/europe-west4-a/a|b",
		"gce://shop/../web-1",
		"gce://shop/europe-west4-a/web-1\n",
	} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		g := NewWithT(t)
		parsed := parse(provider.Machine{NodeName: "a", ProviderID: id})
		if parsed.Err != nil {
			g.Expect(parsed.Err).To(MatchError(MatchRegexp(`^\PC*node a \PC*$`)), "a refusal is printable and names the node")
			return
		}
		g.Expect([]string{parsed.project, parsed.zone}).To(HaveEach(MatchRegexp(`^[a-z][-\w.:]*$`)), "each is one segment of a path")
		g.Expect(parsed.name).To(MatchRegexp(`^[-\w]+$`), "the name becomes part of a filter's regular expression")
		g.Expect("gce://" + parsed.project + "/" + parsed.zone + "/" + parsed.name).To(Equal(id))
	})
}
