package source

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/controllers/provider"
)

func TestAMachineThatMayHaveGoneKeepsItsShareOfTheGroup(t *testing.T) {
	g, l := NewWithT(t), newLedger(0)
	sent, refused := provider.Machine{ProviderID: "sent", Untried: true}, provider.Machine{ProviderID: "refused", Untried: true}
	l.delete([]provider.Machine{refused, sent}, false, func([]provider.Machine) []error {
		return []error{provider.Refuse(errors.New("at its minimum")), nil}
	})
	g.Expect(l.prepare([]provider.Machine{refused, sent}, false)).To(HaveExactElements(HaveField("ProviderID", "sent"), HaveField("ProviderID", "refused")))
}

func TestADeletionOfTheLastManagerCountsOnceItHasBeenInspected(t *testing.T) {
	g, l := NewWithT(t), newLedger(0)
	l.see([]provider.Machine{{ProviderID: "earlier", DeletingSince: time.Now()}, {ProviderID: "pending"}},
		[]provider.Report{{State: provider.Present}, {State: provider.Present}}, false)
	g.Expect(l.prepare([]provider.Machine{{ProviderID: "next", Untried: true}}, false)).To(HaveExactElements(
		HaveField("ProviderID", "next"), And(HaveField("ProviderID", "earlier"), HaveField("CountOnly", true))))
}
