package drain

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestParseConfig(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseConfig(nil)).To(Equal(Config{}))
	g.Expect(ParseConfig(map[string]string{"paused": "True\r\n", "maxUnavailableNodes": " 3\n"})).To(Equal(Config{Paused: true, MaxUnavailableNodes: new(3)}))
	g.Expect(ParseConfig(map[string]string{"maxUnavailableNodes": ""})).To(Equal(Config{}))
	g.Expect(ParseConfig(map[string]string{"paused": "yes"}).Err).To(MatchError(ContainSubstring(`"true" or "false"`)))
	for _, bad := range []string{"10%", "-1", "1.5"} {
		g.Expect(ParseConfig(map[string]string{"maxUnavailableNodes": bad}).Err).To(MatchError(ContainSubstring("a whole number")))
	}
}
