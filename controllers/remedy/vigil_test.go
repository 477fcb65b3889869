package remedy

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestTheVigilDoesNotBeginAgainWhileARecordIsStale(t *testing.T) {
	g, long, start := NewWithT(t), time.Unix(1, 0), time.Now().Truncate(time.Second)
	v := &vigil{since: long}
	v.note("a", true)
	g.Expect(v.watch().Since).To(Equal(long))
	v.note("a", false)
	for _, kept := range []string{"b", "a"} {
		v.since = long
		v.note(kept, true)
		g.Expect(v.watch().Since).To(BeTemporally(">=", start))
	}
	v.since = long
	g.Expect(v.watch().Since).To(Equal(long))
}
