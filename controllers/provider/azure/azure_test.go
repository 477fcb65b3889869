package azure

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/controllers/provider"
)

func FuzzProviderID(f *testing.F) {
	const group = "azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/"
	for _, id := range []string{
		"",
		group + "MC_Nodes/providers/Microsoft.Compute/virtualMachines/Web-1",
		group + "größe_(1)/providers/microsoft.compute/virtualMachineScaleSets/Web/virtualMachines/7",
		group + "../providers/Microsoft.Compute/virtualMachines/a",
		group + "g/providers/Microsoft.Compute/virtualMachines/..",
		group + "g/providers/Microsoft.Compute/virtualMachines/a\n",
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
		segments, set := []string{parsed.subscription, parsed.resourceGroup, parsed.name}, ""
		if parsed.uniform {
			segments, set = append(segments, parsed.set), "virtualMachineScaleSets/"+parsed.set+"/"
		}
		g.Expect(segments).To(HaveEach(And(MatchRegexp(`^[^/?#%\pC]+$`), Not(BeElementOf(".", "..")))), "each is one segment of a path")
		rebuilt := "azure:///subscriptions/" + parsed.subscription + "/resourceGroups/" + parsed.resourceGroup +
			"/providers/Microsoft.Compute/" + set + "virtualMachines/" + parsed.name
		g.Expect(strings.EqualFold(strings.ToLower(rebuilt), strings.ToLower(id))).To(BeTrue(), "%s is another VM", rebuilt)
	})
}
