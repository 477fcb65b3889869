package aws

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/controllers/provider"
)

func FuzzProviderID(f *testing.F) {
	for _, id := range []string{
		"",
		"aws:///eu-west-1b/i-0123456789abcdef0",
		"aws:///us-gov-west-1a/i-01234567",
		"aws:///us-west-2-lax-1a/i-01234567",
		"aws:////i-01234567",
		"aws:///i-01234567",
		"aws:///eu-west-1b/0123/fargate-ip-10-0-0-1",
		"aws:///eu-west-1b.example/i-01234567",
		"aws:///eu-west-1b/i-01234567\n",
	} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		g := NewWithT(t)
		parsed := new(Provider).parse(provider.Machine{NodeName: "a", ProviderID: id})
		if parsed.Err != nil {
			g.Expect(parsed.Err).To(MatchError(MatchRegexp(`^\PC*node a \PC*$`)), "a refusal is printable and names the node")
			return
		}
		g.Expect(parsed.region).To(MatchRegexp(`^[-a-z]+[0-9]+$`), "the region becomes part of a host name")
		g.Expect(parsed.id).To(MatchRegexp(`^i-[0-9a-f]+$`))
		g.Expect(id).To(And(HavePrefix("aws:///"+parsed.region), HaveSuffix("/"+parsed.id)))
	})
}
